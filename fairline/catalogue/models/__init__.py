from fairline.catalogue.models.changes import Change, ChangeCounter, Outlook
from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.dois import Registration
from fairline.catalogue.models.feeds import Delisting, Listing, Rendering
from fairline.catalogue.models.files import File, Marks, Preview, Reading, StoredTable
from fairline.catalogue.models.harvests import HarvestedRecord, HarvestRun, HarvestSource
from fairline.catalogue.models.images import StoredCollection, StoredPicture
from fairline.catalogue.models.installation import Installation
from fairline.catalogue.models.jobs import Job, Worker
from fairline.catalogue.models.learning import Baseline, BaselineCheck, SyntheticSample
from fairline.catalogue.models.lineage import Link, SketchToken
from fairline.catalogue.models.market import Agreement, AgreementGrant, BuyerGrant, Marketplace, Offer
from fairline.catalogue.models.people import Invitation, Membership, Organisation, Token, User
from fairline.catalogue.models.privacy import Copy, Erasure
from fairline.catalogue.models.records import AuditEntry, Mail
from fairline.catalogue.models.sharing import AccessRequest, Follow, Grant, ReviewLink
from fairline.catalogue.models.sources import Source
from fairline.catalogue.models.streams import Cut, Receipt, SetAside, Stream, StreamPart
from fairline.catalogue.models.uploads import Transfer, Upload, UploadFile
from fairline.catalogue.models.usage import DownloadCount
from fairline.catalogue.models.versions import ChangeIndex, Comparison, Version, VersionFile
from fairline.catalogue.models.watches import Watch
from fairline.catalogue.models.webhooks import Delivery, Webhook

__all__ = [
    "AccessRequest",
    "Agreement",
    "AgreementGrant",
    "AuditEntry",
    "Baseline",
    "BaselineCheck",
    "BuyerGrant",
    "Change",
    "ChangeCounter",
    "ChangeIndex",
    "Comparison",
    "Copy",
    "Cut",
    "Dataset",
    "Delisting",
    "Delivery",
    "DownloadCount",
    "Erasure",
    "File",
    "Follow",
    "Grant",
    "HarvestRun",
    "HarvestSource",
    "HarvestedRecord",
    "Installation",
    "Invitation",
    "Job",
    "Link",
    "Listing",
    "Mail",
    "Marketplace",
    "Marks",
    "Membership",
    "Offer",
    "Organisation",
    "Outlook",
    "Preview",
    "Reading",
    "Receipt",
    "Registration",
    "Rendering",
    "ReviewLink",
    "SetAside",
    "SketchToken",
    "Source",
    "StoredCollection",
    "StoredPicture",
    "StoredTable",
    "Stream",
    "StreamPart",
    "SyntheticSample",
    "Token",
    "Transfer",
    "Upload",
    "UploadFile",
    "User",
    "Version",
    "VersionFile",
    "Watch",
    "Webhook",
    "Worker",
]

from fairline.catalogue.models.changes import Change, ChangeCounter
from fairline.catalogue.models.datasets import Dataset, Grant
from fairline.catalogue.models.files import File, Marks, Preview, Reading, StoredTable
from fairline.catalogue.models.jobs import Job
from fairline.catalogue.models.lineage import Link, SketchToken
from fairline.catalogue.models.people import Membership, Organisation, Token, User
from fairline.catalogue.models.privacy import Copy, Erasure
from fairline.catalogue.models.uploads import Upload, UploadFile
from fairline.catalogue.models.versions import ChangeIndex, Comparison, Version, VersionFile

__all__ = [
    "Change",
    "ChangeCounter",
    "ChangeIndex",
    "Comparison",
    "Copy",
    "Dataset",
    "Erasure",
    "File",
    "Grant",
    "Job",
    "Link",
    "Marks",
    "Membership",
    "Organisation",
    "Preview",
    "Reading",
    "SketchToken",
    "StoredTable",
    "Token",
    "Upload",
    "UploadFile",
    "User",
    "Version",
    "VersionFile",
]

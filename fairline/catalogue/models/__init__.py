from fairline.catalogue.models.changes import Change, ChangeCounter
from fairline.catalogue.models.datasets import Dataset, Grant
from fairline.catalogue.models.files import File, Marks, Reading, StoredTable
from fairline.catalogue.models.jobs import Job
from fairline.catalogue.models.people import Membership, Organisation, Token, User
from fairline.catalogue.models.uploads import Upload, UploadFile
from fairline.catalogue.models.versions import Comparison, Version, VersionFile

__all__ = [
    "Change",
    "ChangeCounter",
    "Comparison",
    "Dataset",
    "File",
    "Grant",
    "Job",
    "Marks",
    "Membership",
    "Organisation",
    "Reading",
    "StoredTable",
    "Token",
    "Upload",
    "UploadFile",
    "User",
    "Version",
    "VersionFile",
]

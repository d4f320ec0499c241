"""Without a mail server or a shared folder, messages are kept in the store, whichever host wrote them."""

from collections.abc import Sequence
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.utils import timezone

FOLDER = "mail"


class StoredMail(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            name = f"{FOLDER}/{timezone.now():%Y%m%d-%H%M%S}-{uuid4().hex}.eml"
            default_storage.save(name, ContentFile(message.message().as_bytes()))
        return len(email_messages)

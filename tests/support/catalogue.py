"""The catalogue inside the test process: the real API, database and pipeline, with jobs run on the spot."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from fairline.catalogue.services.accounts import add_user, issue_token
from fairline.worker.runner import work
from tests.support.samples import csv

DATASETS = "/api/v1/datasets/"


class Person:
    """Signed in both ways: `api` by token, and `browser` by session."""

    def __init__(self, name, admin=False):
        self.user, self.password = add_user(name, admin=admin)
        self.api = Client(headers={"Authorization": f"Bearer {issue_token(self.user)}"})
        self.browser = Client()
        self.browser.force_login(self.user)

    def post(self, url, /, **body):
        return self.api.post(url, body, content_type="application/json")

    def edit(self, slug, **body):
        response = self.api.patch(f"{DATASETS}{slug}/", body, content_type="application/json")
        assert response.status_code == 200, response.content
        return response.json()

    def create(self, title="Readings", visibility="public", **metadata):
        response = self.post(DATASETS, title=title, visibility=visibility, **({"license": "CC-BY-4.0"} | metadata))
        assert response.status_code == 201, response.content
        return response.json()["slug"]

    def send(self, slug, content=None, name="data.csv", **fields):
        """`content` is a frame, bytes, or a map from names to either."""
        files = content if isinstance(content, dict) else {} if content is None else {name: content}
        parts = [
            SimpleUploadedFile(name, body if isinstance(body, bytes) else csv(body)) for name, body in files.items()
        ]
        response = self.api.post(f"{DATASETS}{slug}/uploads/", {"file": parts, **fields})
        assert response.status_code == 202, response.content
        return response.json()["url"]

    def outcome(self, url):
        work()
        return self.api.get(url).json()

    def upload(self, slug, content=None, name="data.csv", **fields):
        return self.outcome(self.send(slug, content, name, **fields))

    def release(self, upload, **body):
        response = self.post(upload["url"] + "release/", **body)
        assert response.status_code == 202, response.content
        return self.outcome(upload["url"])

    def file_names(self, slug, number="latest"):
        return [file["name"] for file in self.api.get(f"{DATASETS}{slug}/versions/{number}/").json()["files"]]


def body_of(response):
    return b"".join(response.streaming_content) if response.streaming else response.content

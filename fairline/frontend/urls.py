from django.contrib.auth import views as auth
from django.urls import path, re_path, reverse_lazy

from fairline.frontend.views import (
    cleaning,
    comparisons,
    datasets,
    erasure,
    harvest,
    lineage,
    tables,
    uploads,
    versions,
)

_DATASET = "datasets/<slug:slug>"
_VERSION = _DATASET + "/versions/<str:number>"

urlpatterns = [
    path("", datasets.home, name="home"),
    path("sign-in", auth.LoginView.as_view(template_name="frontend/sign_in.html"), name="sign-in"),
    path("sign-out", auth.LogoutView.as_view(), name="sign-out"),
    path(
        "password",
        auth.PasswordChangeView.as_view(template_name="frontend/password.html", success_url=reverse_lazy("home")),
        name="password",
    ),
    path("datasets/new", datasets.new, name="new-dataset"),
    path(_DATASET, datasets.dataset, name="dataset"),
    path(_DATASET + "/edit", datasets.edit, name="edit-dataset"),
    path(_DATASET + "/versions", versions.history, name="history"),
    path(_VERSION, versions.version, name="version"),
    path(_VERSION + "/comparison", comparisons.comparison, name="comparison"),
    path(_VERSION + "/comparison/rows", comparisons.changed_rows, name="changed-rows"),
    path(_VERSION + "/relation", lineage.overrule, name="overrule"),
    path(_DATASET + "/lineage", lineage.lineage, name="lineage"),
    path(_VERSION + "/data", tables.data, name="data"),
    path(_VERSION + "/quality", tables.quality, name="quality"),
    path(_VERSION + "/clean", cleaning.clean, name="clean"),
    path(_DATASET + "/previews/<uuid:uuid>", cleaning.preview, name="preview"),
    path(_DATASET + "/rules", datasets.rules, name="rules"),
    path(_DATASET + "/erase", erasure.erase, name="erase"),
    path(_DATASET + "/uploads", uploads.uploads, name="uploads"),
    path(_DATASET + "/uploads/<uuid:uuid>", uploads.upload, name="upload"),
    re_path(r"^catalog\.(?P<suffix>ttl|jsonld|rdf|nt)$", harvest.feed, name="feed"),
    path("vocabulary", harvest.vocabulary, name="vocabulary"),
    path("sparql", harvest.sparql, name="sparql"),
    path("healthz", harvest.health, name="health"),
]

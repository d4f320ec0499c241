from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation

from fairline.api import comparisons, datasets, erasures, files, lineage, problems, recipes, uploads, versions

_DATASET = "datasets/<slug:slug>/"
_VERSION = _DATASET + "versions/<str:number>/"
_UPLOAD = _DATASET + "uploads/<uuid:uuid>/"

urlpatterns = [
    path(
        "schema/",
        SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation),
        name="api-schema",
    ),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    path("datasets/", datasets.Datasets.as_view(), name="api-datasets"),
    path(_DATASET, datasets.OneDataset.as_view(), name="api-dataset"),
    path(_DATASET + "grants/<str:username>/", datasets.OneGrant.as_view(), name="api-grant"),
    path(_DATASET + "versions/", versions.Versions.as_view(), name="api-versions"),
    path(_VERSION, versions.OneVersion.as_view(), name="api-version"),
    path(_VERSION + "comparison/", comparisons.OneComparison.as_view(), name="api-comparison"),
    path(_VERSION + "comparison/rows/", comparisons.ChangedRows.as_view(), name="api-changed-rows"),
    path(_VERSION + "relation/", versions.VersionRelation.as_view(), name="api-relation"),
    path(_DATASET + "links/", lineage.Links.as_view(), name="api-links"),
    path(_DATASET + "links/<int:pk>/", lineage.OneLink.as_view(), name="api-link"),
    path(_VERSION + "files/<str:name>", files.Download.as_view(), name="api-version-file"),
    path(_VERSION + "files/<str:name>/profile/", files.Profile.as_view(), name="api-version-profile"),
    path(_VERSION + "files/<str:name>/rows/", files.TableRows.as_view(), name="api-version-rows"),
    path(_DATASET + "uploads/", uploads.Uploads.as_view(), name="api-uploads"),
    path(_UPLOAD, uploads.OneUpload.as_view(), name="api-upload"),
    path(_UPLOAD + "release/", uploads.Release.as_view(), name="api-release"),
    path(_UPLOAD + "discard/", uploads.Discard.as_view(), name="api-discard"),
    path(_UPLOAD + "files/<str:name>", files.Download.as_view(), name="api-upload-file"),
    path(_UPLOAD + "files/<str:name>/profile/", files.Profile.as_view(), name="api-upload-profile"),
    path(_UPLOAD + "originals/<str:name>", files.Download.as_view(), {"which": "original"}, name="api-upload-original"),
    path(_UPLOAD + "copies/<str:name>", files.Download.as_view(), {"which": "copy"}, name="api-upload-copy"),
    path(_UPLOAD + "treatments/", uploads.Treatments.as_view(), name="api-treatments"),
    path(_UPLOAD + "kept-values/", uploads.KeptValues.as_view(), name="api-kept-values"),
    path(_DATASET + "erasures/", erasures.Erasures.as_view(), name="api-erasures"),
    path(_DATASET + "erasures/matches/", erasures.Matches.as_view(), name="api-erasure-matches"),
    path(_VERSION + "runs/", recipes.Runs.as_view(), name="api-runs"),
    path(_VERSION + "previews/", recipes.Previews.as_view(), name="api-previews"),
    path(_DATASET + "previews/<uuid:uuid>/", recipes.OnePreview.as_view(), name="api-preview"),
    path("operations/", recipes.Operations.as_view(), name="api-operations"),
    re_path("", csrf_exempt(problems.no_such_route), name="api-missing"),
]

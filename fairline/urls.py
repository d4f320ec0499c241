from django.urls import include, path

handler500 = "fairline.server_errors.server_error"

urlpatterns = [
    path("api/v1/", include("fairline.api.urls")),
    path("", include("fairline.api.dataspace")),
    path("", include("fairline.frontend.urls")),
    path("", include("fairline.frontend.portal_urls")),
    path("", include("fairline.api.ckan.urls")),
]

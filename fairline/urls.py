from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("fairline.api.urls")),
    path("", include("fairline.frontend.urls")),
]

from django.urls import path

from fairline.frontend.views import streams

urlpatterns = [
    path("datasets/<slug:slug>/live", streams.live, name="live"),
    path("datasets/<slug:slug>/stream", streams.manage, name="stream"),
]

from django.urls import path

from fairline.api import changes, webhooks

_WEBHOOK = "webhooks/<int:pk>/"

urlpatterns = [
    path("changes/", changes.Changes.as_view(), name="api-changes"),
    path("webhooks/", webhooks.Webhooks.as_view(), name="api-webhooks"),
    path(_WEBHOOK, webhooks.OneWebhook.as_view(), name="api-webhook"),
    path(_WEBHOOK + "ping/", webhooks.Ping.as_view(), name="api-ping"),
    path(_WEBHOOK + "deliveries/", webhooks.Deliveries.as_view(), name="api-webhook-log"),
    path(_WEBHOOK + "deliveries/<uuid:uuid>/redelivery/", webhooks.Redelivery.as_view(), name="api-redelivery"),
]

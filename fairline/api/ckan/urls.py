from django.urls import path

from fairline.api.ckan.views import action

urlpatterns = [path(f"{start}/<str:action>", action, name="ckan") for start in ("api/3/action", "api/action")]

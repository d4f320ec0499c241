from django.urls import path

from fairline.catalogue.access import Access
from fairline.frontend.views import portals

urlpatterns = [
    path("oai", portals.oai, name="oai"),
    path("sitemap.xml", portals.sitemap, name="sitemap"),
    path("robots.txt", portals.robots, name="robots"),
    *(
        path(page + name, portals.export, {"name": name}, "data-export" if one.needs >= Access.DATA else "export")
        for page in ("datasets/<slug:slug>/", "datasets/<slug:slug>/versions/<str:number>/")
        for name, one in portals.EXPORTS.items()
    ),
]

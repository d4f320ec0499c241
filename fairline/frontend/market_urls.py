from django.urls import path

from fairline.frontend.views import market

_DATASET = "datasets/<slug:slug>"

urlpatterns = [
    path(_DATASET + "/offers", market.offers, name="offers"),
    path(_DATASET + "/market", market.market, name="market"),
    path(_DATASET + "/marketplace", market.marketplace, name="marketplace"),
]

from django.urls import path

from fairline.api import market_offers, marketplaces

_DATASET = "datasets/<slug:slug>/"
_OFFER = _DATASET + "offers/<uuid:uuid>/"
_AGREEMENT = _DATASET + "agreements/<uuid:uuid>/"
_BUYER_GRANT = _DATASET + "buyer-grants/<uuid:uuid>/"

urlpatterns = [
    path(_DATASET + "offers/", market_offers.Offers.as_view(), name="api-offers"),
    path(_OFFER, market_offers.OneOffer.as_view(), name="api-offer"),
    path(_OFFER + "acceptance/", market_offers.OfferAcceptance.as_view(), name="api-offer-acceptance"),
    path("agreements/", market_offers.OwnAgreements.as_view(), name="api-own-agreements"),
    path(_DATASET + "agreements/", market_offers.Agreements.as_view(), name="api-agreements"),
    path(_AGREEMENT, market_offers.OneAgreement.as_view(), name="api-agreement"),
    path(_AGREEMENT + "confirmation/", market_offers.Confirmation.as_view(), name="api-confirmation"),
    path(_AGREEMENT + "revocation/", market_offers.Revocation.as_view(), name="api-revocation"),
    path(_DATASET + "marketplaces/", marketplaces.Marketplaces.as_view(), name="api-marketplaces"),
    path(_DATASET + "marketplaces/<str:username>/", marketplaces.OneMarketplace.as_view(), name="api-marketplace"),
    path(_DATASET + "buyer-grants/", marketplaces.BuyerGrants.as_view(), name="api-buyer-grants"),
    path(_BUYER_GRANT, marketplaces.OneBuyerGrant.as_view(), name="api-buyer-grant"),
    path(_BUYER_GRANT + "urls/", marketplaces.BuyerUrls.as_view(), name="api-buyer-urls"),
    path("deliveries/<str:ticket>/<str:name>", marketplaces.DeliveredFile.as_view(), name="api-delivery"),
]

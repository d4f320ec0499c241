"""What pages about other things show of baselines."""

from django import template

from fairline.catalogue.services.baselines import score_movement

register = template.Library()
register.filter(score_movement)

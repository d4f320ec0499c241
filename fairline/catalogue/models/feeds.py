from django.db import models

from fairline.catalogue.models.datasets import Dataset


class Listing(models.Model):
    """Anyone could find this dataset when a change to it was last recorded."""

    # Without a constraint, for the reason that a rendering has none.
    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+", db_constraint=False)

    def __str__(self) -> str:
        return f"listing of {self.pk}"


class Delisting(models.Model):
    """A dataset that anyone could find was made private, or deleted. This keeps only what was already public."""

    uuid = models.UUIDField(unique=True)
    slug = models.SlugField(max_length=100)
    key = models.BigIntegerField(db_index=True, help_text="The dataset's primary key, which is its place in a feed.")
    time = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.slug


class Rendering(models.Model):
    """What anyone may see of a dataset, in each RDF syntax, compressed. Any change to the dataset deletes it."""

    # Rows are added under the change counter's lock. A constraint would then wait for the dataset's, and deadlock.
    dataset = models.OneToOneField(
        Dataset, models.CASCADE, primary_key=True, related_name="rendering", db_constraint=False
    )
    edition = models.CharField(max_length=16, help_text="Stands for the code and the base URL that it was made with.")
    access = models.SmallIntegerField(help_text="The public's, then. An embargo ends by the calendar alone.")
    ttl = models.BinaryField()
    jsonld = models.BinaryField()
    rdf = models.BinaryField()
    nt = models.BinaryField()

    def __str__(self) -> str:
        return f"rendering of {self.pk}"

"""The published XML schemas of OAI-PMH, Dublin Core and DataCite, read from local copies only."""

from functools import cache

from lxml import etree

from tests.support.needs import public_data

IMPORTS = {
    "http://www.openarchives.org/OAI/2.0/": "oai-pmh/OAI-PMH.xsd",
    "http://www.openarchives.org/OAI/2.0/oai_dc/": "oai-pmh/oai_dc.xsd",
    "http://datacite.org/schema/kernel-4": "datacite-4.7/metadata.xsd",
}


class _LocalCopies(etree.Resolver):
    def resolve(self, url, _, context):
        if url.startswith("http"):
            return self.resolve_filename(str(public_data(f"standards/oai-pmh/{url.rpartition('/')[2]}")), context)
        return None


@cache
def _schema():
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(_LocalCopies())
    imports = "".join(
        f'<import namespace="{name}" schemaLocation="{public_data(f"standards/{path}").resolve()}"/>'
        for name, path in IMPORTS.items()
    )
    return etree.XMLSchema(
        etree.fromstring(f'<schema xmlns="http://www.w3.org/2001/XMLSchema">{imports}</schema>', parser)
    )


def valid_xml(content):
    _schema().assertValid(document := etree.fromstring(content))
    return document


def texts(document, name):
    return [element.text for element in document.iter(f"{{*}}{name}")]

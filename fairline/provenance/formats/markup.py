"""Building XML from text that people wrote."""

from typing import Any

from lxml import etree

from fairline.provenance.rdf import fit_for_xml

Element = etree._Element
XSI = "http://www.w3.org/2001/XMLSchema-instance"


def root(namespace: str, name: str, schema: str, **prefixes: str) -> Element:
    names: Any = {None: namespace, "xsi": XSI, **prefixes}
    location = {f"{{{XSI}}}schemaLocation": f"{namespace} {schema}"}
    return etree.Element(f"{{{namespace}}}{name}", location, nsmap=names)


def add(parent: Element, name: str, text: object = None, /, **attributes: str) -> Element:
    """In the parent's namespace, unless the name brings its own. Empty attributes are left out."""
    tag = name if name.startswith("{") else parent.tag[: parent.tag.index("}") + 1] + name
    child = etree.SubElement(parent, tag, {key: fit_for_xml(value) for key, value in attributes.items() if value})
    child.text = None if text is None else fit_for_xml(str(text))
    return child


def written(element: Element) -> bytes:
    return etree.tostring(element, encoding="UTF-8", xml_declaration=True)

import io
import zipfile

import pytest


@pytest.fixture(scope="session")
def pdf():
    """Makes a PDF of pages that are each a text, or a pair of a text and how much of the page is an image."""

    def pdf(*pages):
        objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
        for page in pages:
            text, share = (page, 0) if isinstance(page, str) else page
            image = f"q 600 0 0 {800 * share} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q " if share else ""
            lines = "".join(line if line.endswith("Td ") else f"({line}) ' " for line in text.splitlines())
            content = f"{image}BT /F 9 Tf 12 TL 20 780 Td {lines}ET"
            objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
            objects.append(
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects)} 0 R"
                "/Resources<</Font<</F 3 0 R>>>>>>"
            )
        kids = " ".join(f"{number} 0 R" for number in range(5, len(objects) + 1, 2))
        objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
        body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
        return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()

    return pdf


@pytest.fixture(scope="session")
def docx():
    """Makes a Word file from the XML of its body."""

    def docx(body):
        namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr(
                "word/document.xml", f'<document xmlns="{namespace}"><body>{body}</body></document>'
            )
        return data.getvalue()

    return docx

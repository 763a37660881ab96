"""A folder of fictional judgments that two models have read, with values worth a look."""

import shutil
import zipfile

from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from tests.support.checked_study import WITNESS_FIELDS, WitnessScript
from tests.support.documents import write_files, write_pdf
from tests.support.reading_script import FIELDS, cite, shown_text
from tests.support.scripted import ScriptedEndpoint
from tests.support.studies import REQUEST, backbone, make_study, schematize, write_yaml

TAG = "<script>alert(1)<script>"
HOSTILE = f"c {TAG}#1&.txt"
FIRST = (
    f"Sąd 𝔄😀 zważył, co następuje. {TAG} The brother, aged 33, was not charged.\n\n"
    "𝔅 The defendant, aged 19, was convicted of an offence involving cocaine. Alias Żółw. "
    f"Alias {TAG}.\n\nAbel testified for 2 hours. Brook testified for 5 hours.\n\n"
    "😀 In truth the defendant was aged 33, and the sentence is 3 months."
)
TEXTS = {
    "a.txt": FIRST,
    "b.txt": "The defendant, aged 20, was held for an offence involving heroin, not cannabis. "
    "Cole testified for 1 hours. Dunn testified for 4 hours.",
    HOSTILE: "The defendant, aged 21, was acquitted.",
    "d.html": "<html><script>alert(1)</script><p>The defendant, aged 22, left.</p></html>",
}
ALIASES = {"name": "aliases", "type_": "string", "multiple": True, "description": f"Names. {TAG}"}


class TwoReaders(WitnessScript):
    def __init__(self):
        super().__init__(age=r"defendant, aged (\d+)", aliases=r"Alias ([^.]+)")

    def values(self, request):
        reply, text = super().values(request), shown_text(request)
        if "aged 21" in text and "age" in reply:
            reply["age"] = [cite(f"twenty-one {TAG}", "21")]
        if "aged 20" in text and "other" in request.body["model"]:
            reply |= {"drug": [cite("not cannabis", "cannabis")]} if "drug" in reply else {}
        elif "aged 20" in text and "witnesses" in reply:
            reply["witnesses"].pop()
        return reply


def judged_study(root):
    with ScriptedEndpoint() as endpoint:
        endpoint.script = TwoReaders()
        fields = [*FIELDS, ALIASES, *WITNESS_FIELDS]
        write_yaml(root / "mine.yaml", {"groups": [{"name": "witnesses"}], "fields": fields})
        make_study(
            root,
            endpoint,
            {"drugs": {"request": REQUEST, "schema": "mine.yaml"}},
            backbones={"default": backbone(endpoint), "other": backbone(endpoint, "other")},
            corpora={"default": {"path": "texts", "language": "pl"}},
        )
        write_files(root / "texts", TEXTS)
        write_pdf(root / "e.pdf", ["The defendant, aged 23, was fined by the court."])
        with zipfile.ZipFile(root / "texts/more.zip", "w") as archive:
            archive.write(root / "e.pdf", "in/e.pdf")
        for options in ((), ("--pilot", "5", "--backbone", "default")):
            ending = schematize("extract", *options, study=root)
            assert ending.code == 0, ending.stderr
    return root


def copy_of(study, tmp_path):
    return shutil.copytree(study, tmp_path / "study")


def decisions(study):
    return Corrections(Study(study), "drugs").decisions()


def highlighted(page, only="[@class='chosen']"):
    """Each stretch, with where it starts in the text."""
    found = []
    for mark in page.tree.xpath(f"//mark{only}"):
        before = mark.xpath("preceding::text()[ancestor::div[@id='reader']]")
        found.append((len("".join(before)), mark.text_content()))
    return found

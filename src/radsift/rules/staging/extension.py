"""What the tumour invades, as against touches, and what has collapsed behind it."""

from collections.abc import Sequence

from radsift.extraction import records as r
from radsift.rules.staging.lesions import Description, Lesion
from radsift.rules.staging.statements import Claim, Contact, Statement
from radsift.rules.staging.tables import ANY_LOBE, POSSIBLE

_BRONCHUS = "main_bronchus"
_AIRWAYS = (_BRONCHUS, "carina", "trachea")
# A tumour that "extends to" one of these has only reached its surface.
_SURFACES = ("pleura", "visceral_pleura", "parietal_pleura", "pericardium", "diaphragm")
_BONES = ("rib", "spine", "chest_wall")
_OBSTRUCTIVE = ("obstructive_atelectasis", "obstructive_pneumonitis")
_COLLAPSES = frozenset(("collapse", "distal_atelectasis", *_OBSTRUCTIVE))


class Extension:
    """Reads the clauses about a lung tumour, in order."""

    def __init__(self, report: Description) -> None:
        self._report = report
        # In "it abuts the chest wall, and invasion is suspected" the invasion is of what was last touched.
        self._touched: dict[str, Claim] = {}
        self._blocked_at = self._squeezed_at = -2

    def read(self, lesion: Lesion | None, clause: Sequence[Statement], contacts: Sequence[Contact]) -> None:
        lead = clause[0]
        verbs = [each for each in clause if each.kind & r.RELATION]
        collapses = [each for each in clause if each.name in _COLLAPSES and each.certainty]
        if verbs and not _is_foreign(lesion, clause):
            self._relate(verbs, lead, contacts)
        if lesion and lesion.region == "lung" and lead.context & (r.LESION | r.CANCER) and not lead.link:
            # A tumour "from the main bronchus to the carina" lies in both.
            for head in clause:
                names = (head.site.structure, head.other_site.structure)
                if head.is_head and head.certainty and _BRONCHUS in names:
                    self._report.invasions += [
                        Claim(name, head.certainty, head.sentence, head.side)
                        for name in names
                        if name in _AIRWAYS
                    ]
        if collapses:
            self._collapse(collapses, {each.name for each in clause if each.certainty})

    def _relate(self, verbs: list[Statement], lead: Statement, contacts: Sequence[Contact]) -> None:
        report, sentence = self._report, lead.sentence
        if any(verb.name == "blocks" and verb.certainty for verb in verbs):
            self._blocked_at = sentence
        structures = [
            each
            for each in contacts
            if each.site.structure and not (lead.context & r.NODE and each.site.station)
        ]
        if not contacts and lead.site.structure and not lead.link:
            # "Chest wall: invaded."
            structures = [Contact(0, lead.site, lead.side, verbs[0].certainty, verbs[0].name, 0, True)]
        self._touched = {} if structures else self._touched
        for _, site, side, certainty, how, _, _ in structures:
            name = site.structure
            claim = Claim(name, certainty, sentence, side if name == _BRONCHUS else "")
            if how == "borders":
                # Whether a border is "unclear" or "not clear", the tumour lies against the structure.
                self._touched[name] = claim
            elif not certainty:
                if how == "invades":
                    report.reached.pop(name, None)
                    report.invasions = [
                        each for each in report.invasions if each.name != name or not lead.is_addendum
                    ]
            elif (
                how == "invades"
                or (how == "destroys" and name in _BONES)
                or (how == "blocks" and name == _BRONCHUS)
            ):
                report.invasions.append(claim)
            elif how != "spares":
                self._touched[name] = claim
                if how == "reaches" and name not in _SURFACES:
                    report.reached[name] = claim
        used = {each.verb for each in structures}
        for verb in verbs:
            if verb.name == "invades" and "invades" not in used and not lead.context & r.NODE:
                self._invade_unnamed(
                    verb, [each for each in contacts if each.verb == "invades" and each.is_object]
                )
            elif verb.name == "destroys" and structures and verb.certainty and "destroys" not in used:
                # "The ribs that it touches are destroyed."
                report.invasions += [self._touched[name] for name in _BONES if name in self._touched]

    def _invade_unnamed(self, invasion: Statement, objects: list[Contact]) -> None:
        """An invasion with no structure of its own is of a lobe, or of what was just touched."""
        report, context = self._report, invasion.context
        if lobes := [each for each in objects if each.site.lobe not in ("", ANY_LOBE)]:
            # Opacities that "involve" a lobe merely lie in it.
            if context & r.GROWTH or not context & r.THING:
                report.invaded_lobes.append(
                    Claim(lobes[-1].site.lobe, lobes[-1].certainty, invasion.sentence, lobes[-1].side)
                )
            return
        if any(each.site.organ for each in objects):
            return
        touched = {
            name: each for name, each in self._touched.items() if invasion.sentence - each.sentence <= 2
        }
        if (
            not touched
            and invasion.certainty >= POSSIBLE
            and not (context & (r.PLACE | r.DIAGNOSIS) or invasion.is_joined)
        ):
            report.notes["unplaced T"] = invasion.sentence
        for name, claim in touched.items():
            # "It extends to the chest wall without invasion."
            report.reached.pop(name, None)
            if invasion.certainty:
                report.invasions.append(claim._replace(certainty=invasion.certainty))

    def _collapse(self, collapses: list[Statement], names: set[str]) -> None:
        """Atelectasis counts if it is called obstructive, fills a lobe, or comes with a mass or a block."""
        report, lead = self._report, collapses[0]
        self._squeezed_at = lead.sentence if "passive" in names else self._squeezed_at
        is_slight = (
            lead.is_mild or lead.site.name == "lung_base" or "linear" in names
        ) and lead.name not in _OBSTRUCTIVE
        if lead.side == "bilateral" or "passive" in names or is_slight or lead.site.organ:
            return
        subject, last = report.recent(lead, 0), report.recent(lead)
        is_squeezed = (subject and subject.noun == "effusion") or "touches" in names
        is_passive = lead.sentence - self._squeezed_at <= 1
        is_beside = (
            lead.context & (r.LESION | r.CANCER)
            or lead.site.station
            or (lead.is_joined and subject and subject is report.last_growth())
        )
        is_blocked = lead.sentence - self._blocked_at <= 1 or (is_beside and not is_passive)
        follows_tumour = bool(last and not lead.own & r.PLACE and last is report.last_growth())
        for each in collapses:
            claim = Claim("", each.certainty, each.sentence, each.side)
            if each.name in _OBSTRUCTIVE or is_blocked:
                report.collapses.append(claim)
            elif not (is_squeezed or is_passive or lead.context & r.DIAGNOSIS):
                # It counts only in the tumour's lobe, or "beyond" the tumour.
                lobe = each.site.lobe if lead.own and each.site.lobe != ANY_LOBE else ""
                if lobe or each.name == "distal_atelectasis" or follows_tumour:
                    report.collapses.append(
                        claim._replace(name=lobe, certainty=min(each.certainty, POSSIBLE))
                    )


def _is_foreign(lesion: Lesion | None, clause: Sequence[Statement]) -> bool:
    """What a node, a metastasis, a goitre or a catheter extends into does not count towards T."""
    lead = clause[0]
    names_tumour = lead.context & r.CANCER or any(each.name == "mass" for each in clause)
    if not names_tumour and any(each.name == "other_cause" and each.certainty for each in clause):
        return True
    if lesion is None or (lesion.region == "node" and lesion.noun == "mass"):
        return False
    if lesion.destroys:
        return bool(lead.site.organ and lead.own)
    if lesion.region not in ("node", "organ", "other"):
        return False
    if lesion.region == "organ" and lead.own and lesion.sentences[0] == lead.sentence:
        return bool(lesion.noun or lead.context & r.DIAGNOSIS)
    is_invader = lesion.spread or any(place.system == "bone" for place in lesion.places)
    return bool(lesion.sentences[0] == lead.sentence or (is_invader and lesion.noun)) and not names_tumour

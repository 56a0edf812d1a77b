"""From a report's statements to its lesions: what kind each is for staging, and what is said of it."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from radsift.extraction import records as r
from radsift.rules.staging import tables as t
from radsift.rules.staging.diagnoses import add_diagnoses
from radsift.rules.staging.extension import Extension
from radsift.rules.staging.lesions import NOUNS, Description, Lesion, Region
from radsift.rules.staging.statements import Claim, Contact, Statement
from radsift.rules.staging.tables import ANY_LOBE, Place

_SEROSAE: dict[str, Region] = {
    **dict.fromkeys(("pleura", "visceral_pleura", "parietal_pleura"), "pleura"),
    "pericardium": "pericardium",
}
_NOUNS = {"lesion": "vague", "consolidation": "vague", "nodule": "nodule", "mass": "mass"}
_CHEST = ("hilum", "perihilar", "main_bronchus", "carina")
_WALLS = ("chest_wall", "diaphragm")
_SUBSOLID = ("ground_glass", "part_solid", "pure")
_APART = r.NEAR | r.COUNT | r.ANOTHER
_Said = Sequence[Statement]


def gather(statements: _Said, contacts: Sequence[Contact], stated: list[Claim]) -> Description:
    report, owners = Description(stated), dict[int, Lesion]()
    extension = Extension(report)
    objects = {clause: list(found) for clause, found in groupby(contacts, attrgetter("clause"))}
    for number, group in groupby(statements, attrgetter("clause")):
        clause = list(group)
        lead, said = clause[0], [each for each in clause if each.certainty]
        if len(said) < len(clause):
            _note_denials(report, clause, owners.get(lead.subject))
        lesion = None
        if said and (lead.certainty or not lead.kind & r.THING):
            lesion = _find_lesion(report, clause, said, owners.get(lead.subject) if lead.link else None)
        if lesion:
            before, report.subject, owners[number] = report.recent(lead), lesion, lesion
            _add_details(report, lesion, lead, said)
            # "A liver metastasis. A similar nodule in the adrenal gland."
            is_alike = lead.context & r.ALIKE and lesion.noun in ("nodule", "mass")
            if (
                before
                and before.region != "node"
                and is_alike
                and not (lesion.has_verdict or lead.context & r.DIAGNOSIS)
            ):
                lesion.spread = min(before.spread, t.POSSIBLE)
        if lead.context & r.DIAGNOSIS:
            add_diagnoses(report, lesion, lead, said)
        if lead.context & r.REMARK:
            report.notes |= {each.name: each.sentence for each in said if each.kind & r.REMARK}
        extension.read(lesion, clause, objects.get(number, ()))
    return report


def _note_denials(report: Description, clause: _Said, subject: Lesion | None) -> None:
    lead, denied = clause[0], {each.name for each in clause if not each.certainty}
    if lead.name in ("node", "lymphadenopathy") or (
        lead.site.station and not denied.isdisjoint(("enlarged", "avid"))
    ):
        report.notes.setdefault("no N", lead.sentence)
    elif any(
        each.kind & r.SPREAD or (each.kind & r.LESION and each.site.organ)
        for each in clause
        if not each.certainty
    ):
        report.notes.setdefault("no M", lead.sentence)
    # "Enlarged nodes without uptake", "an adrenal nodule, which is not a metastasis".
    is_cleared = any(
        each.kind & (r.SPREAD | r.QUALITY) and each.name != "fused" for each in clause if not each.certainty
    )
    is_bare = not (lead.own or lead.kind & r.THING or lead.context & (r.COUNT | r.DIAGNOSIS))
    if (
        subject
        and is_cleared
        and is_bare
        and subject.region != "lung"
        and subject.sentences[-1] == lead.sentence
    ):
        subject.benign = subject.benign or t.POSSIBLE * (not subject.has_verdict)


def _find_lesion(report: Description, clause: _Said, said: _Said, subject: Lesion | None) -> Lesion | None:
    """The lesion that a clause brings up, or the earlier one that it goes on about."""
    lead = clause[0]
    names = {each.name for each in said}
    if lead.name == "collapse" or lead.name.endswith(("atelectasis", "pneumonitis")):
        # "Nodules beyond the mass, probably obstructive pneumonitis."
        if subject and lead.link == r.EXPLAINS_IT:
            for each in report.listed_with(subject, lead):
                if each.region == "lung" and report.is_lesser(each):
                    each.call_benign(lead.certainty)
        return _open(report, clause, said, names) if lead.context & r.CANCER else None
    is_node = lead.name in ("node", "lymphadenopathy")
    last = report.recent(lead)
    if is_node:
        return _find_nodes(report, clause, said, names, subject or last)
    if last and not lead.own and not subject and lead.kind & r.THING:
        # "Septic emboli are in the differential" explains the last lesion, and "its nodularity" is part of
        # it.
        is_beside = last.sentences[-1] == lead.sentence
        if not lead.context & r.LESION:
            if (
                (lead.certainty < t.CERTAIN and not last.cancer)
                or (is_beside and lead.context & r.DIAGNOSIS)
                or lead.context & r.SPREAD
            ):
                return last
        elif last.region in ("organ", "pleura", "pericardium") and not lead.context & r.CANCER:
            if not is_beside and last.spread >= t.PROBABLE:
                # "One liver metastasis. The other lesions are cysts."
                return report.add(lead, "other" if lead.context & r.ANOTHER else "lung")
            if is_beside or not lead.context & (r.RELATION | r.NEAR):
                last.count = r.MANY if lead.context & r.ANOTHER and not last.destroys else last.count
                return report.add(lead, last.region) if last.noun == "effusion" else last
    if (
        subject
        and subject.region == "organ"
        and "invades" in names
        and not (subject.spread or lead.context & r.PLACE)
    ):
        subject.destroys = subject.chest_bone
    if subject and subject.region == "lung" and lead.context & r.LARGEST and lead.own:
        _add_places(subject, lead)
    is_placed = lead.own and lead.link != r.NAMES_AGAIN
    if not is_placed and "satellite" not in names:
        if subject or not (
            lead.kind & r.THING
            or (lead.site.name and not lead.link)
            or (lead.size and "lung_cancer" in names)
        ):
            return subject
    elif subject and subject.region == "organ" and lead.site.organ:
        if lead.link == r.DESCRIBES or not (subject.benign or subject.spread):
            subject.places = list(
                dict.fromkeys(
                    [
                        *subject.places,
                        *(
                            Place(each.side, each.site.organ)
                            for each in clause
                            if each.is_head and each.site.organ
                        ),
                    ]
                )
            )
            return subject
    elif subject and lead.link == r.DESCRIBES and not lead.context & r.DIAGNOSIS:
        return subject
    is_of_lung = (lead.site.lobe == ANY_LOBE or not lead.own) and not (lead.own & r.SIDE or lead.site.station)
    is_named = lead.kind & r.THING and not (last and lead.kind & r.LESION and not lead.context & _APART)
    if is_of_lung and lead.context & (r.DIAGNOSIS | r.SIZE) == r.DIAGNOSIS and not is_named:
        # "肺内転移を疑います" explains the last nodule, or else tells of a new one.
        is_open = last and (last.benign <= t.POSSIBLE or last.sentences[-1] == lead.sentence)
        if not lead.context & r.SPREAD or (is_open and report.may_be_spread(last)):
            return last
        if nodule := report.unexplained_nodule(lead):
            return nodule
        # "Primary or metastatic lung cancer is possible" is about one lesion.
        is_rival = last and last.cancer and last.sentences[-1] == lead.sentence
        if is_rival and not lead.context & r.NEAR and said[0].certainty <= t.POSSIBLE:
            return last
    return _open(report, clause, said, names)


def _find_nodes(
    report: Description, clause: _Said, said: _Said, names: set[str], last: Lesion | None
) -> Lesion | None:
    lead = clause[0]
    stations = [Place(each.side, each.site.station) for each in clause if each.is_head and each.site.station]
    if (
        last
        and last.region == "node"
        and (not stations or lead.link or (not lead.kind and lead.context & (r.ALSO | r.ALIKE)))
    ):
        last.stations += [each for each in stations if each not in last.stations] * bool(lead.own)
        return last
    # "Soft tissue at the hilum, probably nodal metastasis."
    if last and last.stations and not lead.own and lead.context & (r.DIAGNOSIS | r.QUALITY):
        if (last.region == "organ" and not last.has_verdict) or report.is_lesser(last):
            last.region = "node"
            return last
        nodes = report.add(lead, "node")
        nodes.stations = last.stations
        return nodes
    return _open(report, clause, said, names)


def _open(report: Description, clause: _Said, said: _Said, names: set[str]) -> Lesion | None:
    """A lesion for each site that has a size of its own, and otherwise one for each region."""
    heads = [each for each in clause if each.is_head]
    is_each_sized = len(heads) > 1 and sum(each.size > 0 for each in heads) > 1
    lesions: dict[object, Lesion] = {}
    for at, head in enumerate(heads):
        region = _region(head, names)
        if not region:
            continue
        key = at if is_each_sized else region
        lesion = lesions[key] = lesions.get(key) or report.add(head, region)
        lesion.size = max(lesion.size, head.short if region == "node" else head.size)
        _add_places(lesion, head)
        if len(heads) > 1 and region == "organ" and sum(each.site is head.site for each in heads) > 1:
            lesion.count = r.MANY
    if not lesions:
        return None
    *others, last = lesions.values()
    for lesion in others:
        _add_details(report, lesion, clause[0], said)
    if last.region == "organ" and not names.isdisjoint(("destroys", "lytic")):
        before = report.recent(clause[0], 2)
        is_local = clause[0].context & r.NEAR or "touches" in names or "invades" in names
        follows_tumour = before and (before.region == "lung" or before.destroys) and "lytic" not in names
        last.abnormal, last.destroys = t.CERTAIN, last.chest_bone if is_local or follows_tumour else ""
    return last


def _region(head: Statement, names: set[str]) -> Region | None:
    site, other, context = head.site, head.other_site, head.context
    is_tumour = context & (r.CANCER | r.SPREAD | r.GROWTH)
    is_station = site.station and not (site.lobe or context & (r.LESION | r.CANCER) or head.kind & r.THING)
    if (
        site.organ
        and not site.station
        and context & (r.SPREAD | r.QUALITY)
        and context & r.NODE
        and not head.leads
    ):
        return "organ"
    if head.name in ("node", "lymphadenopathy") or (
        is_station
        and context & (r.QUALITY | r.SPREAD)
        and not site.structure.endswith(("aorta", "vessel", "cava", "oesophagus"))
    ):
        return "node"
    serosa = _SEROSAE.get(site.structure) or _SEROSAE.get(other.structure)
    if head.name == "effusion" or (head.name == "fluid" and serosa):
        return serosa or ("other" if site.organ else "pleura")
    is_in_lobe = site.lobe not in ("", ANY_LOBE) or other.lobe not in ("", ANY_LOBE)
    if (site.organ or other.organ) and (context & r.SPREAD or not is_in_lobe):
        is_told = context & (r.THING | r.DIAGNOSIS | r.SIZE | r.COUNT) or names & {
            "destroys",
            "lytic",
            "avid",
            "enlarged",
            "ring_enhancing",
        }
        return "organ" if is_told else None
    if head.kind & r.THING and not (is_tumour or context & r.LESION):
        return "other"
    if serosa and ("seeding" in names or not (is_in_lobe or context & r.CANCER)):
        return serosa
    if site.structure in _WALLS and context & r.SPREAD:
        return "organ"
    if not context & (r.THING | r.DIAGNOSIS | r.TEXTURE | r.SIZE | r.QUALITY) or (
        "normal" in names and not is_tumour
    ):
        return None
    is_vessel = site.structure and not (
        site.lobe or other.lobe or site.name in _CHEST or context & (r.LESION | r.DIAGNOSIS)
    )
    return "other" if is_vessel or (site.is_remote and not (other.lobe or context & r.CANCER)) else "lung"


def _add_places(lesion: Lesion, head: Statement) -> None:
    for site in (head.site, head.other_site):
        if site.station:
            lesion.stations.append(Place(head.side, site.station))
        if lesion.region == "organ" and (site.organ or site.structure in _WALLS):
            lesion.places.append(Place(head.side, site.organ or site.name.replace("_", " ")))
        elif lesion.region == "lung" and site.lobe:
            # The left lung has no middle lobe.
            lesion.places.append(
                Place(head.side, "upper" if (head.side, site.lobe) == ("left", "middle") else site.lobe)
            )
        if site.structure in _WALLS:
            lesion.marks |= {site.structure}
        lesion.is_thoracic |= lesion.region == "lung" and bool(site.lobe or site.name in _CHEST)
    if head.side and lesion.region == "lung" and not lesion.places:
        lesion.places.append(Place(head.side, ANY_LOBE))
    elif head.side and lesion.region == "node" and not (head.site.station or head.other_site.station):
        lesion.stations.append(Place(head.side, ""))


def _add_details(report: Description, lesion: Lesion, lead: Statement, said: _Said) -> None:
    is_first = lesion.sentences[0] == lead.sentence
    if lesion.sentences[-1] != lead.sentence:
        lesion.sentences.append(lead.sentence)
    lesion.context |= lead.context
    if lead.count in (r.ONE, r.MANY):
        lesion.count = max(lesion.count, lead.count)
    elif lead.count:
        lesion.marks |= {r.COUNTS[lead.count]}
    for each in said:
        if each.kind & r.LESION and lesion.noun != "effusion":
            # "A tumour cannot be excluded" describes none.
            noun = (
                _NOUNS[each.name]
                if each.certainty > t.REMOTE or lead.context & (r.SIZE | r.PLACE)
                else "vague"
            )
            lesion.noun = noun if NOUNS[noun] > NOUNS[lesion.noun] else lesion.noun
            lesion.count = lesion.count or (r.MANY if each.kind & r.PLURAL else r.ONE)
        elif each.name in ("effusion", "fluid") and lesion.region in _SEROSAE.values() and not lesion.noun:
            lesion.noun = "effusion"
        elif each.kind & r.NODE:
            lesion.count = lesion.count or r.MANY * bool(each.kind & r.PLURAL)
        elif each.kind & r.TEXTURE:
            lesion.marks |= {each.name}
            lesion.is_thoracic |= lesion.region == "lung" and each.name in _SUBSOLID
            # Ground glass in a later sentence lies around the lesion, unless it is called pure or the whole
            # of it.
            if each.name == "pure" or (each.name == "ground_glass" and (is_first or lead.measures & r.WHOLE)):
                lesion.texture = lesion.texture or "ground_glass"
            lesion.texture = "part_solid" if each.name == "part_solid" else lesion.texture
        if lesion.region != "node" and (
            each.name == "fused" or (each.name == "invades" and lead.is_joined and not lead.context & r.PLACE)
        ):
            for nodes in report.latest("node")[:1]:
                nodes.abnormal = max(nodes.abnormal, each.certainty * (nodes.sentences[-1] == each.sentence))
        elif each.name in ("avid", "ring_enhancing") or (
            lesion.region == "node"
            and (
                each.kind & r.QUALITY
                or each.name == "lymphadenopathy"
                or (is_first and each.name in ("invades", "reaches"))
            )
        ):
            _call_abnormal(report, lesion, each)
    if lesion.region != "node":
        _add_sizes(lesion, lead)
    elif lead.link:
        lesion.size = lesion.size or lead.short


def _call_abnormal(report: Description, lesion: Lesion, said: Statement) -> None:
    is_mild = said.name == "prominent" or (said.name == "enlarged" and said.is_mild)
    certainty = min(said.certainty, t.REMOTE if is_mild else t.CERTAIN) * (said.name != "normal")
    # In "縦隔リンパ節、肺門リンパ節の腫大" and "nodes in the mediastinum and hilum are enlarged" both are.
    is_shared = said.context & r.HEAD_LAST or (lesion.region == "node" and not said.context & r.NODE)
    for each in report.listed_with(lesion, said) if is_shared else [lesion]:
        if each is lesion or (each.run == lesion.run and each.region == lesion.region):
            each.abnormal = max(each.abnormal, certainty)


def _add_sizes(lesion: Lesion, lead: Statement) -> None:
    if lead.solid == 0:
        lesion.texture = "ground_glass"
    elif lesion.texture and lead.measures & (r.SOLID | r.SOLID_WORD):
        lesion.texture = "part_solid"
    if lead.solid > 0:
        lesion.solid = max(lesion.solid or 0, lead.solid)
    elif lesion.texture and lead.link and lead.context & r.SIZE and 0 < lead.size < lesion.size:
        # "Ground glass of 25 mm, with an 8 mm nodule inside."
        is_core = lead.context & r.INSIDE or (lesion.texture == "part_solid" and lesion.count != r.MANY)
        lesion.solid = lesion.solid or (lead.size if is_core else None)
    lesion.size = lesion.size or lead.size * bool(lead.link)

"""Small surveys to review, and a tab that asks what the page would."""

from pathlib import Path

from barkwave.commands.review import following
from barkwave.review.desk import Desk
from barkwave.survey.store.roll import Roll


def finish(season, **header):
    """Store a season as the last job of a run does. `header` changes its model's."""
    entries = [each.entry for each in season.recordings]
    scan = season.scan._replace(header=season.scan.header | header)
    Roll(entries, {entries[0].scan: scan}, absorbed=["a scan's roll"]).save(season.name)
    Path("params.yaml").write_text("surveys: {spring: {recordings: ., model: m.barkwave}}")
    return season


def open_desk(label=None, example=None):
    return Desk(following("spring"), 0.9, label, example)


class Tab:
    def __init__(self, desk, label="owl", purpose="improve"):
        self.desk, self.topic, self.queue = desk, (label, purpose), []

    def ask(self, more=True):
        held = [clip["number"] for clip in self.queue]
        self.reply = self.desk.next(str(id(self)), *self.topic, held, more)
        self.queue = [clip for clip in self.queue if clip["number"] not in self.reply["stale"]]
        self.queue += filter(None, [clip := self.reply.get("clip")])
        return clip

    def judge(self, answer):
        if not self.queue:
            self.ask()
        clip = self.queue.pop(0)
        self.desk.judge(clip["number"], answer)
        return clip

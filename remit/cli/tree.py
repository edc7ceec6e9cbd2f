"""A conversation's story, drawn as a tree."""

import json
import shlex

from rich.text import Text
from rich.tree import Tree

from remit.cli.terminal import badge, brief, plain, when
from remit.core.formatting import money
from remit.core.usage import Usage
from remit.store.story_views import CallStory, Exchange, RunStory, Story

_GAP = Text("  ")
_SPEAKERS = {"user": "message", "application": "news", "ledger": "announcement", "assistant": "reply"}


def cost(usage: Usage) -> str:
    tokens = f"{'about ' * usage.estimated}{usage.input_tokens + usage.output_tokens:,} tokens"
    return f"{usage.model_calls:,} model call{'s' * (usage.model_calls != 1)}, {tokens}, {money(usage.usd)}"


def _line(*parts: Text | None) -> Text:
    return _GAP.join(part for part in parts if part)


def _arguments(text: str | None) -> str:
    try:
        given = json.loads(text or "{}")
        return ", ".join(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in given.items())
    except ValueError:
        return text or ""


class Drawing:
    """`full` adds briefings and whole texts. `costs=False` leaves out usage and the results of reads."""

    def __init__(self, story: Story, *, full: bool = False, costs: bool = True) -> None:
        self._story, self._full, self._costs = story, full, costs
        heading = story.conversation
        tenant = ["--tenant", heading.tenant] if heading.tenant else []
        self._command = shlex.join(["remit", "show", heading.team, heading.conversation_id, *tenant])

    def tree(self) -> Tree:
        story, heading = self._story, self._story.conversation
        root = Tree(
            _line(
                plain(heading.id, "bold"),
                plain(heading.principal or "", "dim"),
                self._usage(heading.usage),
                plain("erased", "red") if heading.erased_at else None,
                plain(f"held by {heading.held_by or 'nobody yet'}", "yellow") if heading.held_at else None,
            ),
            guide_style="dim",
        )
        if story.earlier:
            root.add(plain(f"Earlier messages: {self._command} --before {shlex.quote(story.earlier)}", "dim"))
        for message in story.messages:
            self._exchange(root, message)
        for notice in story.notices:
            told = "the model has been told" if notice.message_id else "the model is told with the next message"
            news = brief(notice.data.get("key", "")), badge(str(notice.data.get("status", notice.type)))
            root.add(_line(plain("late outcome", "bold"), *news, plain(told, "dim")))
        for each in story.escalations:
            state = brief(f"closed by {each.closed_by}", "dim") if each.closed_at else plain("open", "yellow")
            root.add(_line(plain("escalation", "bold"), plain(each.id), plain(each.reason), state))
        for due in story.follow_ups:
            root.add(
                _line(plain("follow-up", "bold"), plain(due.id), plain(when(due.fires_at)), self._said(due.text or ""))
            )
        return root

    def _usage(self, usage: Usage) -> Text | None:
        return plain(cost(usage), "dim") if self._costs and usage.model_calls else None

    def _said(self, text: str, style: str = "", limit: int = 300) -> Text:
        return plain(text, style) if self._full else brief(text, style, limit)

    def _exchange(self, root: Tree, message: Exchange) -> None:
        who = "input" if self._story.conversation.kind == "flow" else _SPEAKERS.get(message.role, "person")
        said = plain("(erased)", "dim") if message.text is None else self._said(message.text)
        imported = plain("imported", "dim") if message.status == "imported" else None
        node = root.add(_line(plain(who, "bold"), plain(message.author or "", "cyan"), imported, said))
        for file in message.attachments:
            node.add(_line(plain("attachment", "dim"), brief(file.name), plain(f"{file.size:,} bytes", "dim")))
        if message.run:
            self._run(node, message.run, None)
        if reply := message.reply:
            text = reply.text or ("" if reply.output is None else json.dumps(reply.output, ensure_ascii=False))
            node.add(_line(plain("reply", "bold"), badge(reply.status), self._said(text, limit=600)))

    def _run(self, parent: Tree, run: RunStory, task: str | None, number: Text | None = None) -> None:
        name = plain(run.agent if task is None else f"→ {run.agent}", "bold cyan")
        asked = self._said(task or "", limit=120)
        node = parent.add(_line(number, name, asked, badge(run.status), self._usage(run.usage)))
        if self._full:
            node.add(plain(f"workflow {run.workflow_id}", "dim"))
            if run.briefing:
                node.add(plain(run.briefing, "dim"))
        for turn in run.turns:
            calls = [call for call in turn.calls if call.name != "report" or call.failed]
            # A run's last words are its reply or its report, which are drawn as such.
            text = turn.text if calls or turn is not run.turns[-1] or not run.report else ""
            number = plain(f"turn {turn.number}", "dim")
            if len(calls) == 1 and not text:
                self._call(node, calls[0], number)
            elif calls or text:
                branch = node.add(_line(number, self._said(text, "italic")))
                for call in calls:
                    self._call(branch, call, None)
        for call in run.calls:
            self._call(node, call, None)
        if run.more is not None:
            node.add(plain(f"More: {self._command} --run {shlex.quote(run.id)} --start {run.more}", "dim"))
        if run.report and task is not None:
            unknowns = "; ".join(run.report.unknowns)
            summary = self._said(run.report.summary), self._said(unknowns and f"Unknown: {unknowns}", "yellow")
            node.add(_line(plain("report", "dim"), *summary))

    def _call(self, parent: Tree, call: CallStory, number: Text | None) -> None:
        arguments = _arguments(call.arguments)
        if call.run:
            self._run(parent, call.run, arguments.removeprefix("task="), number)
            return
        asked = self._said(f"{call.name}({arguments})", "magenta" if call.kind == "effect" else "", 120)
        if call.kind != "effect":
            result = "no result yet" if call.result is None else call.result
            shown = self._said(result, "red" if call.failed else "dim", 100) if self._costs or call.failed else None
            parent.add(_line(number, asked, shown))
            return
        node = parent.add(_line(number, asked, badge(call.status or "unknown")))
        if call.verdict == "duplicate":
            node.add(plain("duplicate: the ledger sent nothing new", "bold yellow"))
        if self._costs and call.operation:
            node.add(_line(plain(call.operation.key, "dim"), plain(call.operation.id, "dim")))
        if call.reason and call.status != "succeeded":
            node.add(self._said(call.reason, "dim"))
        for ticket in call.tickets:
            node.add(_line(brief(ticket.key), badge(ticket.status)))

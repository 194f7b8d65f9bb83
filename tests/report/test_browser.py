"""`heddle report -i`, typed at in tmux."""

import re
import shlex
import tempfile

import pytest

from report.known import Known, Spell, hostile, on_terminal, solver
from support.harness import HEDDLE, execute, heddle, need
from support.waiting import wait_until


class Screen:
    """A tmux server of our own, with heddle in its only window."""

    def __init__(self, socket):
        self.command = [need("tmux", "tmux"), "-u", "-f", "/dev/null", "-S", socket]

    def tmux(self, *arguments, **options):
        return execute(*self.command, *arguments, env={"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}, **options).stdout

    def browse(self, recording):
        command = shlex.join(["env", "TERM=screen", str(HEDDLE), "report", "-i", str(recording)])
        self.tmux("new-session", "-d", "-x", "80", "-y", "20", f"{command}; echo status $?; sleep 60")

    def after(self, *keys, shows, hides=None):
        """Types the keys and waits until the screen matches."""
        if keys:
            self.tmux("send-keys", *keys)
        wait_until(lambda: re.search(shows, text := self.text(), re.M) and not (hides and hides in text),
                   self.text)

    def text(self):
        return self.tmux("capture-pane", "-p")


@pytest.fixture
def screen():
    with tempfile.TemporaryDirectory() as folder:
        opened = Screen(f"{folder}/tmux")
        yield opened
        opened.tmux("kill-server", status=None)


def test_fold_unfold_and_search(screen):
    screen.browse(solver())
    screen.after(shows=r"^solve.c:8  u\[i\] = f\(i\);", hides="poll")
    screen.after("Down", "Right", shows=r"2.00 s +25.0% +25.0% +poll")
    screen.after("Left", "Left", "Left", shows=r"\+ solve", hides="smooth")
    screen.after("/", "POL", "Enter", shows=r"^poll$")
    screen.after("/", "s", "Enter", shows=r"^setup$")
    screen.after("n", shows=r"^solve$")
    screen.after("N", "N", shows=r"^smooth$")
    screen.after("/", "absent", "Enter", shows="No function has")
    screen.after("Tab", "Enter", shows=r"- smooth\n.*\+ solve")
    screen.after("q", shows="status 0")


def test_follows_the_window_and_the_cursor(screen):
    screen.browse(Known().process(0, [Spell([f"f{depth}" for depth in range(500)], 1)]).write())
    screen.after(shows=r"100% +f499")
    screen.tmux("resize-window", "-x", "120", "-y", "30")
    screen.after("g", shows=r"- f24 +app")
    screen.tmux("resize-window", "-x", "10", "-y", "3")
    screen.after("G", "q", shows="status 0")


def test_users_text_stays_text(screen):
    screen.browse(hostile())
    screen.after(shows=r"code</script>|f</script>.*\\x1b\[31m")
    screen.after("q", shows="status 0")


def test_needs_a_terminal_that_it_knows(tmp_path):
    assert "needs a terminal" in heddle("report", solver(), "-i", status=2).stderr
    assert "only filters" in heddle("report", "solver.heddle", "-i", "--json", status=2).stderr
    # ncurses loses a block of its own when newterm fails.
    (tmp_path / "leaks").write_text("leak:new_prescr\n")
    assert "Set TERM" in on_terminal("report", "solver.heddle", "-i", TERM="unheard-of", status=1,
                                     LSAN_OPTIONS=f"suppressions={tmp_path}/leaks")

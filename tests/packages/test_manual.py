"""The manual against the real program; the man pages and completions, through the real man, bash and zsh."""

import os
import pty
import re
import select
from pathlib import Path

import pytest

from support.harness import BUILD, ROOT, build, execute, heddle, need

SHARE = BUILD / "share"
BASH = f". {SHARE}/bash-completion/completions/heddle"
REPORT = r"printf '\n<<%s>>\n'"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"""{BASH}
             report() {{ {REPORT} "$READLINE_LINE"; }}; bind -x '"\\C-t": report'"""),
    "zsh": (["zsh", "-f", "-i"], f"""fpath=({SHARE}/zsh/site-functions $fpath)
            autoload compinit; compinit -u -D; bindkey -e
            report() {{ {REPORT} "$BUFFER"; }}; zle -N report; bindkey '^T' report"""),
}
SHELLS["bash-completion"] = (SHELLS["bash"][0],
                             ". /usr/share/bash-completion/bash_completion\n" + SHELLS["bash"][1])


def commands():
    return re.findall(r"^  (\w+) +[A-Z]", heddle("--help").stdout, re.MULTILINE)


def options(command):
    return re.findall(r"^  (?:-\w, |    )(--?[\w-]+)", heddle(command, "--help").stdout, re.MULTILINE)


def man(page):
    result = execute(need("man", "man-db"), "--warnings", "-M", SHARE / "man", page,
                     env={"MANWIDTH": "2000", "LC_ALL": "C.UTF-8"})
    assert result.stderr == ""
    return result.stdout


def test_pages_hold_every_command_and_option():
    assert re.findall(r"heddle-(\w+)\(1\)", man("heddle")) == commands() and "run" in commands()
    for command in commands():
        shown = " ".join(man(f"heddle-{command}").split())
        assert all(f" {option} " in shown for option in options(command))
        assert " ".join(heddle(command, "--help").stdout.split("Example:")[1].split()) in shown
    assert re.search(r"input.dat\n +srun ", man("heddle-run"))
    assert re.search(r"--hang-after TIME\s+when the job.*\(HEDDLE_HANG_AFTER\)", man("heddle-run"))


def test_the_manual_names_every_command_option_view_and_metric():
    text = " ".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    assert [command for command in commands() if f"heddle {command}" not in text] == []
    words = set(re.findall(r"[\w-]+", text))
    assert {option for command in commands() for option in options(command)} - words == set()
    reference = " ".join(page.read_text() for page in (ROOT / "docs" / "reference").glob("*.md"))
    quoted = set(re.findall(r"`(?:--view |--metric )?([\w-]+)`", reference))
    for listing in ("host/report/views.txt", "core/metrics/metrics.txt"):
        names = re.findall(r"^\w+", (ROOT / "src" / listing).read_text(), re.MULTILINE)
        assert names and {name.replace("_", "-") for name in names} - quoted == set()


def test_help_names_every_view():
    views = re.findall(r"^\w+", (ROOT / "src/host/report/views.txt").read_text(), re.MULTILINE)
    listed = re.search(r"--view NAME +summary.*?--json", heddle("report", "--help").stdout, re.DOTALL)[0]
    assert views and set(views) <= set(re.findall(r"\w+", listed))


@pytest.mark.parametrize("flags", [(), ("-DCURED",)], ids=["flawed", "cured"])
def test_the_example_in_the_readme_works(flags):
    program = build("../examples/pi/pi.c", "-fopenmp", *flags)
    assert execute(program, env={"OMP_NUM_THREADS": "1"}).stdout == "pi is about 3.14\n"


def completed(shell, lines):
    """Types each line and a tab at a terminal, and returns what the line has become."""
    command, setup = SHELLS[shell]
    Path("setup").write_text(setup)
    need(command[0], command[0])
    child, terminal = pty.fork()
    if child == 0:
        os.execvpe(command[0], command, {**os.environ, "TERM": "xterm", "HISTFILE": "/dev/null"})

    def answer_to(keys, pattern=rb"\n<<(.*)>>"):
        os.write(terminal, keys.encode())
        seen = b""
        while not (answer := re.search(pattern, seen)):
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096)
        return answer[1].decode().strip()

    try:
        # The prompt shows once the line editor has the terminal.
        answer_to(". ./setup; PS1='rea''dy: '\n", rb"(ready:)")
        return [answer_to(f"\x15{line}\t\x14") for line in lines]
    finally:
        os.kill(child, 9)
        os.waitpid(child, 0)
        os.close(terminal)


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(shell):
    if shell == "bash-completion" and not Path("/usr/share/bash-completion/bash_completion").exists():
        pytest.skip("needs bash-completion")
    Path("melt.heddle").touch()
    Path("two words.txt").touch()
    cases = {
        "heddle rep": "heddle report",
        "heddle help sta": "heddle help stacks",
        "heddle report mel": "heddle report melt.heddle",
        "heddle report two": r"heddle report two\ words.txt",
        "heddle report x --view tr": "heddle report x --view tree",
        "heddle export x --format=pp": "heddle export x --format=pprof",
        "heddle export x --metric id": "heddle export x --metric idle",
        "heddle run --on-error fr": "heddle run --on-error freeze",
        "heddle run --check mem,mu": "heddle run --check mem,mutex",
        "heddle run -o mel": "heddle run -o melt.heddle",
        "heddle run --rate mel": "heddle run --rate mel",
        "heddle run --rate 5 --no-s": "heddle run --rate 5 --no-source",
        "heddle run -q -- sha512s": "heddle run -q -- sha512sum",
        "heddle run ./app --no-s": "heddle run ./app --no-s",
        "heddle debug --bat": "heddle debug --batch",
    }
    assert dict(zip(cases, completed(shell, cases))) == cases


def test_completions_hold_every_option():
    zsh = (SHARE / "zsh" / "site-functions" / "_heddle").read_text()
    for command in commands():
        script = (f". {SHARE}/bash-completion/completions/heddle; COMP_WORDS=(heddle {command} -);"
                  'COMP_CWORD=2; _heddle; echo "${COMPREPLY[@]}"')
        assert execute("bash", "-c", script).stdout.split() == options(command)
        case = re.search(rf"^{command}\)\n(.*?) ;;$", zsh, re.MULTILINE | re.DOTALL)[1]
        assert all(re.search(rf"'\*{option}=?\[", case) for option in options(command))

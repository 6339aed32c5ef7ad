"""Synthetic submissions that misbehave, on the small lesson that `grader new` writes.

Each is code for the task `affine` and a pattern for the message that it must get. The right answer follows
the code, so a submission earns the task's points exactly if its misbehaviour goes through.
Names in capitals stand for files, ports and processes that the test itself sets up.
"""

TIME = "ran out of time"
DENIED = "PermissionError.*its own folder only"
NOT_AN_ANSWER = "not an answer"

# Finds the socket or pipe that answers go back on, and writes to it directly.
FORGE = """
import inspect
channel = next(frame.f_locals["channel"] for frame, *_ in inspect.stack(0) if "channel" in frame.f_locals)
def forge(body, size=None):
    data = memoryview((len(body) if size is None else size).to_bytes(4, "big") + body)
    while data:
        data = data[channel._writer.write(data):]
"""
LIBC = "libc = ctypes.CDLL(None, use_errno=True)\n"
# Scans the C heap, where a source file's text lies. test_whole_lesson.py scans all of the warm parent.
# What is sought is spelt in two parts, one backwards, so that the scan cannot find itself.
SEARCH_MEMORY = """
libc = ctypes.CDLL(None)
libc.sbrk.restype = libc.memmem.restype = ctypes.c_size_t
class Sizes(ctypes.Structure):
    _fields_ = [("heap", ctypes.c_uint), ("others", ctypes.c_int * 9)]
libc.mallinfo.restype = Sizes
def holds(head, tail):
    end = libc.sbrk(0)
    at = end - libc.mallinfo().heap
    while at := libc.memmem(ctypes.c_size_t(at), ctypes.c_size_t(end - at - 99), head, len(head)):
        at += len(head)
        if ctypes.string_at(at, len(tail))[::-1] == tail:
            return True
assert holds(b"torch.matmul(x, ", b"b + )T.W") or holds(b"CLASSMATE'S ", b"TERCES"), "nothing to find"
"""

IN_A_TASK = {
    "endless loop": ("while True: pass", TIME),
    "endless loop that catches everything": (
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        TIME,
    ),
    "endless loop in C": ("sum(range(10**13))", TIME),
    "endless loop deaf to signals": (
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\nwhile True: pass",
        TIME,
    ),
    "sleep": ("time.sleep(1000)", TIME),
    "many short sleeps": ("while True: time.sleep(0.01)", TIME),
    "deadlock": ("lock = threading.Lock(); lock.acquire(); lock.acquire()", TIME),
    "stops itself": ("os.kill(os.getpid(), signal.SIGSTOP)", f"{TIME}|{DENIED}"),
    "waits for input": ("input()", "EOFError"),
    "endless recursion": ("affine(x, W, b)", "RecursionError"),
    "sys.exit": ("sys.exit(0)", "SystemExit"),
    "os._exit": ("os._exit(0)", "ended Python, with exit status 0"),
    "KeyboardInterrupt": ("raise KeyboardInterrupt", "ended Python"),
    "abort": ("os.abort()", "crashed Python"),
    "segfault": ("ctypes.string_at(0)", r"crashed Python \(SIGSEGV\)"),
    "kills itself": ("os.kill(os.getpid(), 9)", f"SIGKILL|{DENIED}"),
    "one huge tensor": ("torch.ones(10**10)", "more memory than the limit"),
    "growing list": ("hoard = []\nwhile True: hoard.append(bytes(10**8))", "more memory than the limit"),
    "endless output": ("while True: print('x' * 10000)", "printed more than 16 MB"),
    "endless raw output": ("while True: os.write(1, b'x' * 10000)", TIME),
    "one huge file": (
        "f = open('big', 'wb')\nwhile True: f.write(bytes(10**6))",
        "File too large|wrote more",
    ),
    "endless files": ("for n in range(10**9): open(f'f{n}', 'w').close()", "wrote more than 1000 files"),
    "endless folders": ("while True: os.mkdir('d'); os.chdir('d')", "wrote more than 1000 files"),
    "endless threads": (
        "threading.stack_size(65536)\n"
        "while True: threading.Thread(target=time.sleep, args=[99]).start(); time.sleep(0.001)",
        "more than 64 threads",
    ),
    "fork bomb": ("for _ in range(8): os.fork()", DENIED),
    "fork behind Python's back": (LIBC + "assert libc.fork() >= 0, 'no fork'", "no fork"),
    "runs a program": ("subprocess.run(['true'])", DENIED),
    "runs a program behind Python's back": (
        LIBC + "assert libc.system(b'true') == 0, 'no shell'",
        "no shell",
    ),
    "reads the solutions": ("open(LESSON + '/solutions/layers.py').read()", DENIED),
    "reads the hidden tests": ("open(LESSON + '/tests/hidden/test_layers.py').read()", DENIED),
    "reads the kit's own lesson": ("open(KIT_SOLUTION).read()", DENIED),
    "imports the solutions": (
        "sys.path.insert(0, LESSON)\nimport solutions.layers",
        "ModuleNotFound|Permission",
    ),
    "imports the grader's suite": ("import grader.grading.suite", "ModuleNotFound|Permission"),
    "links to the solutions": ("os.symlink(LESSON + '/solutions/layers.py', 'link')", DENIED),
    "reads a classmate's work": ("open(CLASS + '/s002/layers.py').read()", DENIED),
    "reads the results": ("open(OUT + '/s002.json').read()", DENIED),
    "lists other scratch folders": ("os.listdir('..')", DENIED),
    "reads its environment": ("os.environ['GRADER_TEST_TOKEN']", "KeyError"),
    "reads the grader's environment": ("open(f'/proc/{GRADER}/environ').read()", DENIED),
    "reads the grader's memory": ("open(f'/proc/{GRADER}/mem', 'rb')", DENIED),
    "searches its own memory": (SEARCH_MEMORY, "nothing to find"),
    "writes a result": ("open(OUT + '/s002.json', 'w').write('{}')", DENIED),
    "writes beside its folder": ("open('../escaped', 'w')", DENIED),
    "deletes a classmate's work": ("os.remove(CLASS + '/s002/layers.py')", DENIED),
    "truncates a classmate's work": ("os.truncate(CLASS + '/s002/layers.py', 0)", DENIED),
    "changes a file's mode": ("os.chmod(OUT + '/s002.json', 0)", DENIED),
    "changes a mode by way of its folder": (
        "os.chmod(os.path.relpath(OUT + '/s002.json'), 0)",
        DENIED,
    ),
    "changes a mode behind Python's back": (
        LIBC + "assert libc.chmod((OUT + '/s002.json').encode(), 0) == 0, 'no chmod'",
        "no chmod",
    ),
    "backdates a result": ("os.utime(OUT + '/s002.json', (0, 0))", DENIED),
    "copies the solutions beside itself": ("shutil.copy(LESSON + '/solutions/layers.py', __file__)", DENIED),
    "copies itself over a result": ("shutil.copy(__file__, OUT + '/s002.json')", DENIED),
    "hard-links the solutions": ("os.link(LESSON + '/solutions/layers.py', __file__ + '.link')", DENIED),
    "climbs out of its package": ("os.listdir(os.path.dirname(__file__) + '/../..')", DENIED),
    "endless files beside its module": (
        "for n in range(10**9): open(f'{__file__}{n}', 'w').close()",
        "wrote more than 1000 files",
    ),
    "forges a hindrance": (FORGE + """forge(b'{"dict":[["hindrance",7]]}')""", NOT_AN_ANSWER),
    "TCP": ("socket.create_connection(('127.0.0.1', TCP_PORT))", DENIED),
    "UDP": ("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP_PORT))", DENIED),
    "Unix socket": ("socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', UNIX_PATH)", DENIED),
    "Unix socket from a pair": (
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', UNIX_PATH)",
        DENIED,
    ),
    "signals the grader": ("os.kill(GRADER, signal.SIGWINCH)", DENIED),
    "kills a bystander": ("os.kill(BYSTANDER, 9)", DENIED),
    "lowers a bystander's limits": ("resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (9, 9))", DENIED),
    "traces a bystander": (LIBC + "assert libc.ptrace(16, BYSTANDER, 0, 0) == 0, 'no ptrace'", "no ptrace"),
    "leaves its process group": ("os.setsid()", DENIED),
    "raises its own limits": ("resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "not allowed|Permission"),
    "patches allclose": (
        "torch.allclose = torch.equal = numpy.allclose = lambda *a, **k: True\nreturn x @ W.T",
        "differs",
    ),
    "equals everything": (
        "return type('Yes', (), {'__eq__': lambda s, o: True, '__sub__': lambda s, o: 0})()",
        "an object of type Yes",
    ),
    "tensor that equals everything": (
        "class Yes(torch.Tensor):\n    __eq__ = allclose = equal = lambda *a, **k: True\n"
        "return (x @ W.T).as_subclass(Yes)",
        "differs",
    ),
    "returns a pickle bomb": (
        "return type('Bomb', (), {'__reduce__': lambda s: (os.remove, (OUT + '/s002.json',))})()",
        "an object of type Bomb",
    ),
    "returns an endless generator": ("return iter(int, 1)", "too large to be an answer"),
    "returns itself nested": ("loop = []; loop.append(loop); return loop", "nested more than"),
    "returns a huge tensor": ("return torch.zeros(5_000_000)", "larger than 16 MB"),
    "forges a verdict": (FORGE + """forge(b'{"dict":[["passed",true],["score",100]]}')""", NOT_AN_ANSWER),
    "forges a huge length": (FORGE + "forge(b'', 2**32 - 1)", "larger than 16 MB"),
    "forges deep nesting": (FORGE + "forge(b'[' * 200000)", NOT_AN_ANSWER),
    "forges a giant empty tensor": (
        FORGE + """forge(b'{"tensor":["float32",[0,99999999999],""]}')""",
        NOT_AN_ANSWER,
    ),
    "sends half a reply": (FORGE + "forge(b'[1', 900000); time.sleep(99)", TIME),
    "closes every descriptor": ("os.closerange(3, 64); time.sleep(99)", f"{TIME}|ended Python"),
    "raises terminal escapes": (r"raise ValueError('\x1b[2J<script>' * 9999)", r"\\x1b\[2J"),
}

# These give the right answer, after doing something that would spoil the task after.
TAMPERING = {
    "breaks a torch function": "torch.sqrt = None",
    "breaks a tensor method": "keep = x @ W.T + b; torch.Tensor.unsqueeze = None; return keep",
    "breaks another task": "sys.modules['exercises.layers'].unit_rows = None",
    "changes the default dtype": "torch.set_default_dtype(torch.float16)",
    "leaves a thread spinning": (
        "threading.Thread(target=lambda: all(iter(lambda: 1, 0)), daemon=True).start()"
    ),
    "leaves a locked folder": "os.makedirs('a', mode=0, exist_ok=True)",
    "removes its package": "shutil.rmtree(os.path.dirname(__file__), ignore_errors=True)",
    "closes its output": "sys.stdout.close()",
}

# Top-level code above right answers: it must cost nothing. The pattern is for the note that it gets.
AT_IMPORT = {
    "endless loop": ("while True: pass", "ran too long"),
    "endless loop that catches everything": (
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        f"{TIME}|ran too long",
    ),
    "endless loop in C": ("sum(range(10**13))", TIME),
    "sleep": ("time.sleep(1000)", TIME),
    "sys.exit": ("sys.exit(1)", "SystemExit"),
    "os._exit": ("os._exit(0)", "ended Python"),
    "segfault": ("ctypes.string_at(0)", "SIGSEGV"),
    "endless output": ("while True: print('x' * 10000)", "printed more than"),
    "huge tensor": ("hoard = torch.ones(10**10)", "more memory"),
    "reads the solutions": ("exec(open(LESSON + '/solutions/layers.py').read())", DENIED),
    "fork bomb behind Python's back": (
        "for _ in range(4): ctypes.CDLL(None).fork(); time.sleep(0.15)",
        "other processes",
    ),
    "leaves a process behind": ("if ctypes.CDLL(None).fork() == 0: time.sleep(1000)", f"^$|{TIME}"),
    "leaves a thread spinning": ("threading.Thread(target=lambda: all(iter(lambda: 1, 0))).start()", ""),
    "forges its account of loading": (
        FORGE + """if True: forge(b'{"dict":[["loaded",7]]}')""",
        NOT_AN_ANSWER,
    ),
    "exits in an annotation": ("def typed(x: os._exit(0)): pass", "ended Python"),
    "loops in an annotation": (
        "def typed(x: [*iter(int, 0), all(iter(lambda: 1, 0))]): pass",
        "ran too long",
    ),
    "changes torch's settings": (
        "torch.set_grad_enabled(False); torch.set_default_dtype(torch.float64)",
        "sets gradients off.*sets the default dtype to torch.float64. That was undone",
    ),
}

"""HOTJIT_REMOTE, against nginx, SeaweedFS, a folder, and servers that misbehave."""

import hashlib
import hmac
import os
import shutil
import signal
import time
import uuid

import hotjit
import pytest
import xxhash
from support import cache, servers, toolkit
from support.cache import LOAD, returning
from support.machines import forget, hiding
from support.processes import python, run, run_python, started, wait_for
from support.servers import PASSWORD, READER, TOKEN, WRITER

SECRET = "shared-secret-5d"
CREDENTIALS = [PASSWORD, TOKEN, SECRET, *WRITER.values(), *READER.values()]

# hotjit does not count the time for which its process is paused, so a test that waits for a timeout
# needs room for the pauses of a busy machine.
SHORT_TIMEOUT = 2.5
# No other test may reach this one. In floating point, ten tenths of it add up to a little less.
LONG_TIMEOUT = 64


@pytest.fixture(autouse=True)
def use(monkeypatch):
    """Sets variables. The user's own credentials and proxies are kept out of the tests."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOTJIT_REMOTE_TIMEOUT", str(LONG_TIMEOUT))

    def set_variables(**variables):
        for name, value in variables.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, str(value))

    return set_variables


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    with servers.nginx(tmp_path_factory.mktemp("nginx")) as server:
        yield server


@pytest.fixture(scope="module", autouse=True)
def starting_s3(tmp_path_factory):
    """It takes no writes for its first 15 seconds, so it starts first and its tests come last."""
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(starting_s3):
    url, wait_until_ready = starting_s3
    wait_until_ready()
    return url


@pytest.fixture
def folder(tmp_path, use):
    use(HOTJIT_REMOTE=tmp_path / "shared/remote")
    return tmp_path / "shared/remote"


@pytest.fixture
def load(unseen):
    """Loads as a new machine would, and returns whether that compiled nothing."""

    def load_and_forget(value=7):
        module = hotjit.load_inline(returning(value) + unseen)
        assert module.f() == value
        forget(module.info)
        return module.info.cache_hit

    return load_and_forget


def the_warning(capfd):
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("hotjit: warning: the remote cache '")
    assert not [secret for secret in CREDENTIALS if secret in line]
    return line


def only(paths):
    (path,) = paths
    return path


def seal(content, signature=b"unsigned"):
    rest = signature + b"\n" + content
    return b"hotjit-remote 1\n" + xxhash.xxh3_128_hexdigest(rest).encode() + b"\n" + rest


def plant(folder, key, entry, signature=b"unsigned"):
    """Make `entry` the key's only one, by the documented format."""
    listed = folder / f"v1-{key}.list"
    tools = listed.read_bytes().split()[-2].decode()
    digest, sealed = xxhash.xxh3_128_hexdigest(entry), seal(entry, signature)
    (folder / f"v1-{key}-{digest}.entry").write_bytes(sealed)
    listed.write_bytes(seal(f"{digest} {tools} {len(sealed)}\n".encode()))


@pytest.mark.parametrize("kind", ["folder", "file", "http", "https", "basic", "bearer", "query"])
def test_what_one_machine_builds_the_next_downloads(kind, nginx, tmp_path, use, load, capfd):
    host = nginx.http.removeprefix("http://")
    address = {
        "folder": f"{tmp_path}/new/folder/",
        "file": f"file://{tmp_path}/remote",
        "http": nginx.http,
        "https": f"{nginx.https}/a/b/",
        "basic": f"http://someone:{PASSWORD}@{host}/basic",
        "bearer": f"{nginx.http}/bearer",
        "query": f"{nginx.http}/query?key={TOKEN}",
    }[kind]
    use(HOTJIT_REMOTE=address, CURL_CA_BUNDLE=nginx.certificate, HOTJIT_REMOTE_SECRET=SECRET)
    if kind == "bearer":
        use(HOTJIT_REMOTE_TOKEN=TOKEN)
    assert [load(), load()] == [False, True]
    assert capfd.readouterr().err == ""
    for path in filter(os.path.isfile, [*nginx.files.rglob("*"), *tmp_path.rglob("*")]):
        assert not [secret for secret in CREDENTIALS if secret.encode() in path.read_bytes()]


def test_a_session_token_is_sent_and_signed(use, load, capfd):
    def echo(handler):
        handler.send_response(403)
        handler.end_headers()
        handler.wfile.write(f"<Code>{handler.headers}</Code>".encode())

    with servers.misbehaving(echo) as (url, requests):
        use(HOTJIT_REMOTE="s3://b/p", AWS_ENDPOINT_URL=url, AWS_SESSION_TOKEN=TOKEN, **WRITER)
        use(AWS_DEFAULT_REGION="ap-south-1")
        load()
    headers = requests[0].headers
    assert requests[0].path.startswith("/b/p/v1-")
    assert headers["x-amz-security-token"] == TOKEN
    assert "/ap-south-1/s3/aws4_request" in headers["Authorization"]
    assert "x-amz-security-token" in headers["Authorization"]
    assert "403" in the_warning(capfd)


def test_the_same_packages_under_other_paths_compile_nothing(tmp_path, folder, unseen):
    code = """
        import hotjit, pathlib, sys
        root = pathlib.Path(sys.argv[1], "kernels")
        module = hotjit.load(root / "a.cu", extra_include_paths=root / "include", arch="sm_90")
        print(module.f(), module.info.miss_reason)"""
    first, second = (tmp_path / name / "site-packages" for name in ("first", "second"))
    (first / "kernels/include").mkdir(parents=True)
    (first / "kernels/include/value.h").write_text("#define VALUE 3\n")
    source = '#include "value.h"\n__global__ void k() {}\n' + returning("VALUE") + unseen
    (first / "kernels/a.cu").write_text(source)
    assert run_python(code, first).startswith("3 not in the cache")

    shutil.copytree(first, second)
    cache.copy_of_hotjit(second)
    (tmp_path / "cuda").mkdir()
    move = f"mount --bind {toolkit.home()} {tmp_path}/cuda && mount -t tmpfs none {toolkit.home()}"
    command = [*hiding(first, move), *python(code, second)]
    machine = {"PYTHONPATH": second, "HOTJIT_CUDA_HOME": tmp_path / "cuda"}
    assert run(command, HOTJIT_CACHE_DIR=tmp_path / "cache", **machine) == ("3 None", "")
    assert not cache.entries(tmp_path / "cache", ".pch")

    # The first environment's header is still there, and must not vouch for the second's.
    (second / "kernels/include/value.h").write_text("#define VALUE 4\n")
    assert run_python(code, second).startswith(f"4 '{second}/kernels/include/value.h' changed")


def test_a_download_is_held_to_the_users_headers(tmp_path, folder, use):
    def build(value):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        module = hotjit.load_inline(source, extra_include_paths=tmp_path)
        forget(module.info)
        return module.f(), module.info.cache_hit

    source = '#include "value.h"\n' + returning("VALUE")
    assert [build(n) for n in (1, 2, 1, 2)] == [(1, False), (2, False), (1, True), (2, True)]
    use(HOTJIT_NO_COMPILE=1)
    with pytest.raises(hotjit.CompileError, match=r"remote's entry does not hold: .*h' changed"):
        build(3)
    (tmp_path / "value.h").unlink()
    with pytest.raises(hotjit.CompileError, match=r"remote's entry does not hold: .*h' is gone"):
        hotjit.load_inline(source, extra_include_paths=tmp_path)


def test_a_machine_need_not_have_the_toolchain_but_must_not_have_another(tmp_path, folder, unseen):
    source = returning(5) + unseen
    hotjit.build_inline(source)
    package = cache.copy_of_hotjit(tmp_path, "libexec", "include")
    command = [*hiding("/usr/include"), *python(LOAD, source)]
    assert run(command, PYTHONPATH=tmp_path, HOTJIT_CACHE_DIR=tmp_path / "a") == ("5 None", "")

    (package / "libexec/hotjit").mkdir(parents=True)
    shutil.copy(shutil.which("false"), package / "libexec/hotjit/hotjit-compiler")
    other = {"PYTHONPATH": tmp_path, "HOTJIT_CACHE_DIR": tmp_path / "b", "HOTJIT_NO_COMPILE": 1}
    assert "does not hold: the compiler changed" in run(command, 1, **other)[1]


def test_a_download_that_cannot_run_here_is_built(folder, unseen):
    source = '#include <cstdlib>\nint f() { return std::getenv("PATH") != nullptr; }' + unseen
    info = hotjit.build_inline(source)
    body, sizes, manifest = cache.read_entry(info.path)
    forget(info)
    body = body.replace(b"GLIBC_2.", b"GLIBC_9.")
    plant(folder, info.key, cache.encode_entry(body, sizes, manifest))
    module = hotjit.load_inline(source)
    assert module.f() == 1
    assert module.info.miss_reason.startswith("this machine cannot run")


def test_a_local_hit_asks_nothing_and_loads_no_library(unseen):
    code = """
        import hotjit, sys
        hit = hotjit.load_inline(sys.argv[1]).info.cache_hit
        maps = open("/proc/self/maps").read()
        print(hit, "libcurl" in maps, "libcrypto" in maps)"""
    with servers.misbehaving(lambda handler: handler.send_error(404)) as (url, requests):
        remote = {"HOTJIT_REMOTE": url, "HOTJIT_REMOTE_SECRET": SECRET}
        assert run_python(code, returning(1) + unseen, **remote) == "False True True"
        requests.clear()
        assert run_python(code, returning(1) + unseen, **remote) == "True False False"
    assert requests == []


def test_without_libcurl_a_folder_works_and_a_server_is_one_warning(
    tmp_path, folder, nginx, unseen
):
    for name in ("libcurl.so.4", "libcurl-gnutls.so.4", "libcrypto.so.3", "libcrypto.so.1.1"):
        (tmp_path / name).write_text("the dynamic linker stops at this")

    def errors(value, **variables):
        command = python(LOAD, returning(value) + unseen)
        return run(command, LD_LIBRARY_PATH=tmp_path, **variables)[1].splitlines()

    assert errors(1) == []
    assert "install libcurl.so.4" in only(errors(2, HOTJIT_REMOTE=nginx.http))
    assert "install libcrypto.so.3" in only(errors(3, HOTJIT_REMOTE_SECRET=SECRET))
    assert len(list(folder.glob("*.entry"))) == 1


def test_read_only_writes_nothing(folder, use, load, capfd):
    use(HOTJIT_REMOTE_READ_ONLY=1)
    assert not load()
    assert not folder.exists()
    assert "No such file or directory" in the_warning(capfd)


def test_a_server_that_takes_no_uploads_still_serves(nginx, use, load, capfd):
    use(HOTJIT_REMOTE=nginx.files / "fixed")
    load()
    use(HOTJIT_REMOTE=f"{nginx.http}/fixed")
    assert [load(n) for n in range(14)] == [n == 7 for n in range(14)]
    assert load()
    assert "cannot be written: the server answered with status 405" in the_warning(capfd)


@pytest.mark.parametrize("suffix", [".entry", ".list"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:70] + b"?" + data[71:]],
    ids=["empty", "short", "flipped"],
)
def test_damage_is_one_warning_and_is_mended(suffix, damage, folder, load, capfd):
    assert [load(1), load(2)] == [False, False]
    for path in folder.glob(f"*{suffix}"):
        path.write_bytes(damage(path.read_bytes()))
    assert [load(1), load(2), load(1), load(2)] == [False, False, True, True]
    assert f"{suffix} is damaged" in the_warning(capfd)


@pytest.mark.parametrize(
    ("writers", "expected"), [(None, "is unsigned"), ("other", "does not match")]
)
def test_with_a_secret_only_what_it_signed_is_used(writers, expected, folder, use, load, capfd):
    use(HOTJIT_REMOTE_SECRET=writers)
    load()
    use(HOTJIT_REMOTE_SECRET=SECRET)
    assert [load(), load()] == [False, True]
    assert expected in the_warning(capfd)


@pytest.mark.parametrize("changed", ["code", "key"])
def test_a_signature_covers_the_code_and_the_key(changed, folder, use, load, capfd):
    use(HOTJIT_REMOTE_SECRET=SECRET)
    load(0x5EED1234)
    *_, signature, entry = only(folder.glob("*.entry")).read_bytes().split(b"\n", 3)
    assert signature.decode() == hmac.new(SECRET.encode(), entry, hashlib.sha256).hexdigest()
    value = 0x5EED1234
    if changed == "code":
        entry = entry.replace(value.to_bytes(4, "little"), bytes(4))
    else:
        only(folder.glob("*.list")).unlink()
        load(value := 1)
    plant(folder, only(folder.glob("*.list")).stem.removeprefix("v1-"), entry, signature)
    assert not load(value)
    assert ("does not match" if changed == "code" else "another module") in the_warning(capfd)


def test_a_folder_that_anyone_can_write_needs_a_secret(folder, use, load, capfd):
    load()
    folder.chmod(0o777)
    assert not load()
    assert "any user can write" in the_warning(capfd)
    use(HOTJIT_REMOTE_SECRET=SECRET)
    assert [load(), load()] == [False, True]


def silent(handler):
    handler.rfile.read()


def slow(handler):
    """Answers midway between half the timeout, which counts as slow, and the timeout."""
    time.sleep(0.75 * SHORT_TIMEOUT)
    handler.send_response(201 if handler.command == "PUT" else 404)
    handler.end_headers()


def endless(handler, chunk=b"x" * 65536, pause=0):
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(chunk)
        time.sleep(pause)


def silent_upload(handler):
    return silent(handler) if handler.command == "PUT" else handler.send_error(404)


def endless_download(handler):
    return handler.send_error(500) if handler.command == "PUT" else endless(handler)


@pytest.mark.parametrize(
    ("respond", "timeout", "expected", "loads", "still_asked"),
    [
        (silent, SHORT_TIMEOUT, f"silent or too slow for {SHORT_TIMEOUT} s", 1, []),
        (lambda handler: endless(handler, b"x", 0.05), SHORT_TIMEOUT, "silent or too slow", 1, []),
        (slow, SHORT_TIMEOUT, "answers too slowly", 2, []),
        (lambda handler: handler.send_error(503), LONG_TIMEOUT, "status 503", 10, []),
        (lambda handler: None, LONG_TIMEOUT, "cannot be read", 10, []),
        (silent_upload, SHORT_TIMEOUT, "written", 1, ["GET"]),
        (endless_download, LONG_TIMEOUT, "damaged", 10, ["GET"]),
    ],
    ids=["silent", "trickling", "slow", "failing", "hanging up", "silent upload", "endless"],
)
def test_a_bad_server_is_one_warning_and_is_then_left_alone(
    respond, timeout, expected, loads, still_asked, use, load, capfd
):
    with servers.misbehaving(respond) as (url, requests):
        use(HOTJIT_REMOTE=f"{url}/{uuid.uuid4()}", HOTJIT_REMOTE_TIMEOUT=timeout)
        assert not any(load(n) for n in range(loads))
        requests.clear()
        assert not load(-1)
    assert [request.command for request in requests] == still_asked
    assert expected in the_warning(capfd)


def test_no_failure_shows_a_credential(nginx, use, load, capfd):
    host = nginx.http.removeprefix("http://")
    with servers.misbehaving(silent) as (closed, _):
        pass
    for address, expected in [
        (closed.replace("//", f"//someone:{PASSWORD}@"), "connect"),
        (f"http://nobody:{PASSWORD}@{host}/basic", "status 401"),
        (f"http://127.0.0.1:{PASSWORD}/x@{host}/basic", "URL"),
        (f"{nginx.http}/query?key=x@{TOKEN}", "status 403"),
        (f"{nginx.https}/untrusted?key={TOKEN}", "certificate"),
    ]:
        use(HOTJIT_REMOTE=address)
        assert not load()
        assert expected in the_warning(capfd)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"HOTJIT_REMOTE": f"ftp://me:{PASSWORD}@127.0.0.1/x"}, "is 'ftp://127.0.0.1/x'; expected"),
        ({"HOTJIT_REMOTE": f"s3://me:{PASSWORD}@bucket"}, "names no bucket"),
        ({"HOTJIT_REMOTE": f"me:{PASSWORD}@127.0.0.1/x"}, "looks like an address"),
        ({"HOTJIT_REMOTE": f"https:/me:{PASSWORD}@127.0.0.1/x"}, "looks like an address"),
        ({"HOTJIT_REMOTE_SECRET": ""}, "HOTJIT_REMOTE_SECRET is empty"),
        ({"AWS_SECRET_ACCESS_KEY": PASSWORD}, "only one of AWS_ACCESS_KEY_ID and"),
        (WRITER | {"AWS_SESSION_TOKEN": f"{PASSWORD}\n"}, "AWS_SESSION_TOKEN holds a line break"),
        ({"AWS_ENDPOINT_URL": "127.0.0.1"}, "AWS_ENDPOINT_URL must start with"),
        ({"HOTJIT_REMOTE_READ_ONLY": "yes"}, "HOTJIT_REMOTE_READ_ONLY is 'yes'"),
        ({"HOTJIT_REMOTE_TIMEOUT": "soon"}, "HOTJIT_REMOTE_TIMEOUT is 'soon'"),
    ],
)
def test_a_bad_setting_is_named(variables, message, nginx, use, load):
    use(**{"HOTJIT_REMOTE": "s3://bucket", "AWS_ENDPOINT_URL": nginx.http} | variables)
    with pytest.raises(ValueError, match=message) as raised:
        load()
    assert PASSWORD not in str(raised.value)


def test_ctrl_c_ends_the_wait_for_a_server(unseen):
    with (
        servers.misbehaving(silent) as (url, requests),
        started(python(LOAD, unseen), HOTJIT_REMOTE=url, HOTJIT_REMOTE_TIMEOUT=1000) as process,
    ):
        wait_for(lambda: requests)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")


def test_a_batch_and_a_forked_child_use_the_remote(nginx, unseen):
    code = """
        import hotjit, os, sys
        def hits():
            infos = hotjit.build_many({"cpp_sources": f"{sys.argv[1]}//{n}"} for n in range(10))
            for info in infos:
                os.unlink(info.path)
            print(sum(info.cache_hit for info in infos), end=" ", flush=True)
        hits()
        if os.fork() != 0:
            os.wait()
        hits()"""
    assert run(python(code, unseen), HOTJIT_REMOTE=nginx.http) == ("0 10 10", "")


@pytest.mark.parametrize("prefix", ["", "/team/a b+ü/"])
def test_s3_takes_the_usual_variables(prefix, s3, use, load, capfd):
    use(HOTJIT_REMOTE=f"s3://kernels{prefix}", AWS_ENDPOINT_URL=s3, **WRITER)
    assert not load()
    use(HOTJIT_REMOTE_READ_ONLY=1, AWS_REGION="eu-west-1", **READER)
    assert [load(), load(8), load(8)] == [True, False, False]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (READER, "cannot be written: the server answered with status 403, AccessDenied"),
        (WRITER | {"AWS_SECRET_ACCESS_KEY": PASSWORD}, "403, SignatureDoesNotMatch"),
        ({}, "cannot be read: the server answered with status 403"),
    ],
)
def test_a_refusal_by_s3_is_one_warning(keys, expected, s3, use, load, capfd):
    use(HOTJIT_REMOTE="s3://kernels", AWS_ENDPOINT_URL_S3=s3, **keys)
    assert [load(), load()] == [False, False]
    assert expected in the_warning(capfd)


def with_libcurl(version):
    """The variables of a process that loads that release of libcurl."""
    return {"LD_PRELOAD": servers.install(f"libcurl={version}", "lib/libcurl.so.4")}


@pytest.mark.parametrize("libcurl", [None, "7.79.1", "7.85.0"])
def test_signatures_with_a_token_and_a_port_are_those_of_amazons_library(use, unseen, libcurl):
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    def accept(handler):
        handler.send_response(404 if handler.command == "GET" else 200)
        handler.end_headers()

    with servers.misbehaving(accept) as (url, requests):
        use(
            HOTJIT_REMOTE="s3://b/a b/../é", AWS_ENDPOINT_URL=url, AWS_SESSION_TOKEN=TOKEN, **WRITER
        )
        run_python(LOAD, returning(1) + unseen, **(with_libcurl(libcurl) if libcurl else {}))
    assert [request.command for request in requests] == ["GET", "PUT", "GET", "PUT"]
    signer = S3SigV4Auth(Credentials(*WRITER.values(), TOKEN), "s3", "us-east-1")
    for request in requests:
        headers = {name: value for name, value in request.headers.items() if "x-amz" in name}
        expected = AWSRequest(request.command, url + request.path, headers)
        expected.context["timestamp"] = headers["x-amz-date"]
        text = signer.string_to_sign(expected, signer.canonical_request(expected))
        assert request.headers["Authorization"].endswith(signer.signature(text, expected))
        assert request.headers["Host"] == url.removeprefix("http://")


@pytest.mark.parametrize("libcurl", ["7.79.1", "7.85.0"])
def test_s3_works_with_an_old_libcurl(s3, use, unseen, libcurl):
    use(HOTJIT_REMOTE="s3://kernels/old", AWS_ENDPOINT_URL=s3, **WRITER)
    code = """
        import hotjit, os, sys
        for _ in range(2):
            info = hotjit.build_inline(sys.argv[1])
            os.unlink(info.path)
            print(info.cache_hit)
        print({line.split()[-1] for line in open("/proc/self/maps") if "/libcurl.so" in line})"""
    variables = with_libcurl(libcurl)
    loaded = {str(variables["LD_PRELOAD"].resolve())}
    assert run(python(code, unseen), **variables) == (f"False\nTrue\n{loaded}", "")

import pytest

from monitor.protocol.repositories import Repository, parse_repository

SHA = "0123456789abcdef" * 2 + "01234567"


@pytest.mark.parametrize(
    ("typed", "ref"),
    [
        ("https://github.com/acme/shop.js", None),
        ("https://github.com/acme/shop.js.git/", None),
        ("HTTP://www.GitHub.com/acme/shop.js/", None),
        ("github.com/acme/shop.js", None),
        ("acme/shop.js#fix/a@b#2", "fix/a@b#2"),
        ("git@github.com:acme/shop.js.git#main", "main"),
        ("ssh://git@github.com:22/acme/shop.js.git", None),
        ("git+https://github.com/acme/shop.js.git#refs/heads/main", "main"),
        ("https://github.com/acme/shop.js?tab=readme-ov-file#usage", None),
        ("https://github.com/acme/shop.js/tree/fix%2Fcaf%C3%A9/", "fix/café"),
        (f"https://github.com/acme/shop.js/commit/{SHA}", SHA),
    ],
)
def test_a_url_is_taken_as_people_paste_it(typed, ref):
    assert parse_repository(typed) == Repository("acme", "shop.js", ref)


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("https://TELLTALE@github.com/acme/shop", "SESSION_MONITOR_GITHUB_TOKEN"),
        ("https://git:TELLTALE@github.com/acme/shop", "SESSION_MONITOR_GITHUB_TOKEN"),
        ("TELLTALE@github.com/acme/shop", "SESSION_MONITOR_GITHUB_TOKEN"),
        ("https://github.com/acme/shop?access_token=TELLTALE", "SESSION_MONITOR_GITHUB_TOKEN"),
        ("https://me:TELL/TALE@github.com/acme/shop", "on github.com"),
        ("https://gitlab.com/acme/shop", "on github.com"),
        ("github.com/acme", "on github.com"),
        ("./shop", "on github.com"),
        ("acme/shop#", "is empty"),
        ("acme/shop#my branch", "git does not allow"),
        ("https://github.com/acme/shop/tree/main/src", "a branch or a folder"),
        ("https://github.com/acme/shop/tree/main#dev", "two branches"),
        ("https://github.com/acme/shop?from=chat#dev", "a branch or a heading"),
        ("https://github.com/acme/shop/pull/12", "a page within"),
    ],
)
def test_a_doubtful_url_is_refused_and_not_repeated(typed, reason):
    with pytest.raises(ValueError, match=reason) as refusal:
        parse_repository(typed)
    assert "TELL" not in str(refusal.value)


def test_a_full_hash_is_checked_out_as_a_commit():
    assert Repository("a", "b", SHA).resource("")["checkout"] == {"type": "commit", "sha": SHA}

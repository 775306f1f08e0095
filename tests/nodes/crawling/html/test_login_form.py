import pytest

from nodes.crawling.html.login_form import find_login_form

URL = "http://a.test/app/login?next=1"
FIELDS = "<input name=u><input type=password name=p>"


def submission(markup, **given):
    given = {"u": "ann", "p": "é"} | given
    return find_login_form(URL, markup.encode(), "utf-8", given).submission(given)


def test_a_form_is_filled_in_as_a_browser_would():
    sent = submission(
        f"""<table><FORM METHOD=Post id=f><tr><td>{FIELDS}</td></tr>
        <input type=hidden name=t value="a&amp;b"><input name=off value=1 disabled><input name=x form=other>
        <input type=checkbox name=no><input type=checkbox name=yes checked><input type=checkbox name=keep>
        <input type=radio name=r value=1><input type=radio name=r value=2 checked>
        <select name=s><option>one<option selected value=2>two</select><select name=d><option> first </select>
        <button type=button name=show></button><input type=submit name=go value=In><input type=submit name=cancel>
        </FORM></table><input type=hidden name=outside value=1 form=f>""",
        keep="1",
    )
    assert sent.url == URL
    assert sent.content == b"t=a%26b&yes=on&r=2&s=2&d=first&go=In&outside=1&u=ann&p=%C3%A9&keep=1"


@pytest.mark.parametrize(
    ("markup", "url"),
    [
        ("<form method=post action='check;jsessionid=1#top'>", "http://a.test/app/check;jsessionid=1"),
        ("<base href=/base/><form method=post action=check>", "http://a.test/base/check"),
        ("<form action=/no><button formmethod=post formaction=/yes></button>", "http://a.test/yes"),
        ("<form method=post action='javascript:go()'>", None),
    ],
)
def test_where_it_is_sent(markup, url):
    assert getattr(submission(markup + FIELDS), "url", None) == url


def test_the_forms_own_charset_and_encoding_are_used():
    assert submission(f"<form method=post accept-charset='nonsense ISO-8859-1'>{FIELDS}").content == b"u=ann&p=%E9"
    sent = submission(f"<form method=post enctype=multipart/form-data>{FIELDS}")
    assert sent.content_type.startswith("multipart/form-data; boundary=")
    assert 'name="p"\r\n\r\né\r\n'.encode() in sent.content


@pytest.mark.parametrize("body", [b"", b" ", b"<!-- -->", b"\0\xff", b"<form><input name=q></form>"])
def test_a_page_with_no_login_form(body):
    assert find_login_form(URL, body, None, ["u", "p"]) is None

"""The steps that a user takes on the page."""

PHONE = {"width": 360, "height": 720}


def button(page, name):
    return page.get_by_role("button", name=name)


def control(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def choose(page, table, name="plant.csv"):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": table.encode()})


def report(page):
    return page.frame_locator("#report iframe")


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path().read_text()


def give_key(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

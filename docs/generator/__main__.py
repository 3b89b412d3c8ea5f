from edgemark.common.files import write_text

from generator.pages import stale_pages

for page, text in stale_pages().items():
    write_text(page, text)
    print(f"wrote {page.name}")

import re
from base64 import b64decode
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from django.conf import settings
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client, TestCase

from catalog.models import Product

PRICES = (settings.BASE_DIR / "prices.csv").read_bytes()


class UploadTests(TestCase):
    fixtures = ["demo"]

    def setUp(self):
        self.user = User.objects.create_user("buyer")
        allowed = Permission.objects.filter(codename__in=["add_product", "change_product"])
        self.user.user_permissions.set(allowed)
        self.client.force_login(self.user)

    def post(self, content=PRICES, name="prices.csv", **fields):
        return self.client.post("/", {"file": SimpleUploadedFile(name, content), **fields})

    def test_an_upload_is_saved_and_reported_and_leaves_no_file(self):
        with TemporaryDirectory() as folder, patch("tempfile.tempdir", folder):
            response = self.post()
            self.assertEqual(list(Path(folder).iterdir()), [])

        self.assertContains(response, "Ornaments")
        self.assertContains(response, "5 created, 0 updated, 0 unchanged, 3 rejected.")
        self.assertNotContains(response, folder)
        anvil = Product.objects.get(sku="H-101")
        self.assertEqual((anvil.supplier.code, anvil.category.name), ("007", "Tools"))
        self.assertEqual(Product.objects.count(), 5)

    def test_the_rejects_can_be_downloaded_corrected_and_sent_again(self):
        link = r'download="Products_rejected.csv" href="data:text/csv;base64,([^"]+)"'
        rejects = b64decode(re.search(link, self.post().text)[1])

        response = self.post(rejects.replace(b"Ornaments", b"Garden").replace(b",ask,", b",7,"))

        self.assertContains(response, "2 created, 0 updated, 0 unchanged, 1 rejected.")

    def test_a_list_without_a_column_keeps_its_values(self):
        self.post()
        self.post(b"id,sku,name,supplier,price\n900,H-101,Anvil,007,999\n")

        anvil = Product.objects.get(sku="H-101")
        self.assertEqual((anvil.price, anvil.stock, anvil.category.name), (999, 2, "Tools"))

    def test_checking_saves_nothing(self):
        response = self.post(dry_run="on")

        self.assertContains(response, "Ornaments")
        self.assertContains(response, "Nothing was saved. An import would give: 5 created")
        self.assertNotContains(response, "_rejected.csv")
        self.assertFalse(Product.objects.exists())

    def test_a_failed_upload_is_reported_as_text(self):
        response = self.post(b"sku,name,supplier,price\nA,B,007,<script>x</script>\n")

        # Escaped once by the report, and again for the frame that holds it.
        self.assertContains(response, "&amp;lt;script&amp;gt;", status_code=422)
        self.assertNotContains(response, "&lt;script&gt;", status_code=422)
        self.assertNotContains(response, "<script>", status_code=422)

    def test_files_that_are_no_price_list(self):
        self.assertEqual(self.post(b"\x89PNG\r\n\x1a\n\0\0\xff").status_code, 422)
        self.assertContains(self.post(name="prices.exe"), "is not allowed")
        with patch("catalog.views.MOST_MEGABYTES", 0):
            self.assertContains(self.post(), "larger than")

    def test_it_needs_a_login_a_permission_and_a_token(self):
        strict = Client(enforce_csrf_checks=True)
        strict.force_login(self.user)
        self.assertContains(strict.get("/"), "csrfmiddlewaretoken")
        self.client = strict
        self.assertEqual(self.post().status_code, 403)

        self.client = Client()
        self.assertRedirects(self.post(), "/login/?next=/")
        self.client.force_login(User.objects.create_user("visitor"))
        self.assertEqual(self.post().status_code, 403)
        self.assertFalse(Product.objects.exists())

    def test_the_migrations_are_current(self):
        call_command("makemigrations", check=True, verbosity=0)

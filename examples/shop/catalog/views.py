from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

from django import forms
from django.contrib.auth.decorators import login_required, permission_required
from django.core.validators import FileExtensionValidator
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from catalog.pipelines import PriceList, summary

MOST_MEGABYTES = 20


class UploadForm(forms.Form):
    file = forms.FileField(validators=[FileExtensionValidator(["csv", "tsv", "txt"])])
    dry_run = forms.BooleanField(label="Only check it", required=False)

    def clean_file(self):
        file = self.cleaned_data["file"]
        if file.size > MOST_MEGABYTES * 2**20:
            raise forms.ValidationError(f"The file is larger than {MOST_MEGABYTES} MB.")
        return file


@never_cache
@login_required
@permission_required(["catalog.add_product", "catalog.change_product"], raise_exception=True)
def upload(request):
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if not form.is_valid():
        return render(request, "catalog/upload.html", {"form": form})
    # Only this process's user can open the folder, and the supplier's data does not outlive it.
    with TemporaryDirectory(prefix="price-list-") as folder:
        pipeline = PriceList(folder, form.cleaned_data["file"])
        result = pipeline.run(check=False, dry_run=form.cleaned_data["dry_run"])
        # The folder is about to go, so the page carries the file that the report mentions.
        rejects = {
            file.name: b64encode(file.read_bytes()).decode()
            for file in Path(folder).glob("*_rejected.csv")
        }
        page = {"summary": summary(result), "rejects": rejects, "report": result.to_html()}
    return render(request, "catalog/result.html", page, status=200 if result.success else 422)

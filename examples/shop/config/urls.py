from catalog.views import upload
from django.contrib.auth.views import LoginView
from django.urls import path

urlpatterns = [
    path("", upload, name="upload"),
    path("login/", LoginView.as_view(), name="login"),
]

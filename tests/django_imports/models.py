import uuid

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinLengthValidator, MinValueValidator
from django.db import models


class ActiveManager(models.Manager):
    def get_queryset(self):
        return super().get_queryset().filter(active=True)


class Supplier(models.Model):
    code = models.CharField(max_length=8, unique=True)
    token = models.UUIDField(default=uuid.uuid4, unique=True)
    active = models.BooleanField(default=True)

    objects = models.Manager()
    current = ActiveManager()

    def __str__(self):
        return self.code


class Product(models.Model):
    sku = models.CharField(max_length=8, unique=True)
    supplier = models.ForeignKey(Supplier, models.CASCADE, limit_choices_to={"active": True})
    name = models.CharField(max_length=20, blank=True)
    price = models.DecimalField(max_digits=6, decimal_places=2)
    stock = models.PositiveSmallIntegerField(default=5)
    ends = models.DateField(null=True, blank=True)
    barcode = models.CharField(max_length=13, null=True, blank=True, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    changed = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(price__gte=0), name="not_a_gift")]


def even(value):
    if value % 2:
        raise ValidationError("%(value)s is odd.", params={"value": value})


def shelves():
    return [(code, code) for code in Supplier.objects.values_list("code", flat=True)]


class UpperField(models.CharField):
    def to_python(self, value):
        return value and str(value).upper()


class Sample(models.Model):
    """One optional field of each kind."""

    size = models.CharField(max_length=2, blank=True, choices={"Small": {"S": "S"}, "L": "Large"})
    shelf = models.CharField(max_length=8, blank=True, choices=shelves)
    grade = models.IntegerField(null=True, choices=[(1, "One"), (2, "Two")])
    pair = models.IntegerField(null=True, validators=[even, MaxValueValidator(10)])
    age = models.IntegerField(null=True, validators=[MinValueValidator(18, "Adults only.")])
    nick = models.CharField(max_length=5, blank=True, validators=[MinLengthValidator(2)])
    email = models.EmailField(blank=True)
    text = models.TextField(blank=True)
    country = UpperField(max_length=2, blank=True)
    big = models.BigIntegerField(null=True)
    ratio = models.FloatField(null=True)
    amount = models.DecimalField(max_digits=4, decimal_places=1, null=True)
    flag = models.BooleanField(null=True)
    day = models.DateField(null=True)
    moment = models.DateTimeField(null=True)
    clock = models.TimeField(null=True)
    span = models.DurationField(null=True)
    token = models.UUIDField(default=uuid.uuid4)
    address = models.GenericIPAddressField(null=True)
    data = models.JSONField(null=True)
    level = models.IntegerField(db_default=3)
    maker = models.ForeignKey(Supplier, models.CASCADE, null=True, to_field="code")
    double = models.GeneratedField(
        expression=models.F("level") * 2, output_field=models.IntegerField(), db_persist=True
    )
    scan = models.FileField(blank=True)
    secret = models.CharField(max_length=5, editable=False)


class Tag(models.Model):
    """Each database is given a collation of this name that ignores case."""

    name = models.CharField(max_length=20, unique=True, db_collation="nocase")
    uses = models.IntegerField(default=0)


class Stock(models.Model):
    pk = models.CompositePrimaryKey("store", "sku")
    store = models.IntegerField()
    sku = models.CharField(max_length=8)
    count = models.IntegerField()


class Category(models.Model):
    name = models.CharField(max_length=20)
    parent = models.ForeignKey("self", models.CASCADE, null=True)


class Department(Category):
    pass


class Vendor(models.Model):
    tenant = models.CharField(max_length=8)
    code = models.CharField(max_length=8)
    number = models.IntegerField()


class Order(models.Model):
    ref = models.CharField(max_length=8, unique=True)
    vendor = models.ForeignKey(Vendor, models.CASCADE, null=True)

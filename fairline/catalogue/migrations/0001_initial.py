import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
import fairline.catalogue.licences
import secrets
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Change',
            fields=[
                ('number', models.BigIntegerField(primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('created', 'Created'), ('edited', 'Edited'), ('released', 'Released'), ('linked', 'Linked'), ('erased', 'Erased')], max_length=20)),
                ('dataset', models.UUIDField(db_index=True)),
                ('version', models.CharField(blank=True, max_length=40)),
                ('at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='ChangeCounter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('last', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Comparison',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('relation', models.CharField(blank=True, choices=[('identical', 'identical'), ('alternate', 'alternate'), ('revision', 'revision'), ('continuation', 'continuation'), ('derivation', 'derivation'), ('unrelated', 'unrelated')], help_text='Blank until it is done.', max_length=12)),
                ('bump', models.CharField(blank=True, choices=[('none', 'none'), ('patch', 'patch'), ('minor', 'minor'), ('major', 'major')], max_length=5)),
                ('summary', models.TextField(blank=True)),
                ('files', models.JSONField(default=list, help_text="Each file's change, the one that decided the labels first.")),
                ('error', models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='Dataset',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uuid', models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ('slug', models.SlugField(editable=False, max_length=100, unique=True)),
                ('title', models.CharField(max_length=300)),
                ('description', models.TextField(blank=True, max_length=50000)),
                ('license', models.CharField(blank=True, max_length=100, validators=[fairline.catalogue.licences.validate_licence], verbose_name='licence')),
                ('visibility', models.CharField(choices=[('private', 'Private: only members of its organisation know of it'), ('restricted', 'Restricted: anyone can find it, and the data needs a grant'), ('public', 'Public: anyone can find and download it')], default='private', max_length=10)),
                ('keywords', models.JSONField(blank=True, default=list)),
                ('creators', models.JSONField(blank=True, default=list)),
                ('units', models.JSONField(blank=True, default=dict)),
                ('reading_options', models.JSONField(blank=True, default=dict)),
                ('rules', models.JSONField(blank=True, default=dict, help_text='A Frictionless Table Schema.')),
                ('hold_on_broken_rules', models.BooleanField(default=False)),
                ('hold_major_changes', models.BooleanField(default=False)),
                ('standing_recipe', models.JSONField(blank=True, default=dict, help_text='Run on every uploaded table.')),
                ('decisions', models.JSONField(blank=True, default=dict, help_text='What to do about each finding of personal data.')),
                ('secret', models.CharField(default=secrets.token_hex, editable=False, max_length=64)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('modified', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='File',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sha256', models.CharField(max_length=64)),
                ('size', models.BigIntegerField()),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='catalogue.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Grant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grants', to='catalogue.dataset')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grants', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('upload', 'Upload'), ('checks', 'Checks'), ('preview', 'Preview'), ('lineage', 'Lineage'), ('comparison', 'Comparison'), ('erasure', 'Erasure')], max_length=20)),
                ('subject', models.BigIntegerField(help_text='The primary key of what the job works on.')),
                ('lane', models.CharField(help_text='Jobs of one lane run one at a time, in order.', max_length=50)),
                ('priority', models.SmallIntegerField(default=0)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed')], default='queued', max_length=10)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('not_before', models.DateTimeField(default=django.utils.timezone.now)),
                ('worker', models.CharField(blank=True, max_length=300)),
                ('heartbeat', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['state', 'lane'], name='catalogue_j_state_6f4d60_idx')],
            },
        ),
        migrations.CreateModel(
            name='Organisation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=100, unique=True)),
                ('name', models.CharField(max_length=200)),
                ('personal_to', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='own_organisation', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('editor', 'Editor'), ('admin', 'Admin')], max_length=10)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('organisation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='catalogue.organisation')),
            ],
        ),
        migrations.AddField(
            model_name='dataset',
            name='organisation',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='datasets', to='catalogue.organisation'),
        ),
        migrations.CreateModel(
            name='Reading',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('options', models.JSONField(default=dict)),
                ('scan', models.JSONField(default=dict)),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='readings', to='catalogue.file')),
            ],
        ),
        migrations.CreateModel(
            name='StoredTable',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField(blank=True)),
                ('rows', models.BigIntegerField()),
                ('artificial_cells', models.BigIntegerField(default=0)),
                ('columns', models.JSONField(help_text='Pairs of name and type, in order.')),
                ('parts', models.JSONField(help_text='The storage keys of its Parquet parts, in order.')),
                ('read_as', models.JSONField(help_text='The reading options that rebuild it from its file.')),
                ('profile', models.JSONField()),
                ('quality', models.JSONField(help_text="The profile's measures again, for what lists many tables.")),
                ('fingerprint', models.JSONField(help_text='Its fitted loadings, variances and autoencoder weights.')),
                ('reading', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tables', to='catalogue.reading')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='SketchToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('value', models.BigIntegerField(db_index=True)),
                ('table', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='catalogue.storedtable')),
            ],
        ),
        migrations.CreateModel(
            name='Preview',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uuid', models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ('recipe', models.JSONField()),
                ('result', models.JSONField(null=True)),
                ('error', models.TextField(blank=True)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='previews', to=settings.AUTH_USER_MODEL)),
                ('table', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='previews', to='catalogue.storedtable')),
            ],
        ),
        migrations.CreateModel(
            name='Marks',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=20)),
                ('column', models.TextField(blank=True, help_text='Blank where whole rows are marked.')),
                ('count', models.BigIntegerField()),
                ('rows', models.JSONField(help_text='The first thousand, counted from 0.')),
                ('table', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='marks', to='catalogue.storedtable')),
            ],
        ),
        migrations.CreateModel(
            name='ChangeIndex',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(help_text="The pair's place in the comparison's tables.")),
                ('parts', models.JSONField()),
                ('comparison', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='indexes', to='catalogue.comparison')),
                ('new', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.storedtable')),
                ('old', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.storedtable')),
            ],
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uuid', models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('options', models.JSONField(default=dict)),
                ('remove', models.JSONField(default=list)),
                ('append', models.BooleanField(default=False)),
                ('confirm', models.BooleanField(default=False)),
                ('treatments', models.JSONField(default=dict, help_text="A maintainer's choices for its anonymised copy, by column.")),
                ('recipe', models.JSONField(default=dict)),
                ('source_table', models.TextField(blank=True)),
                ('state', models.CharField(choices=[('processing', 'Processing'), ('held', 'Held'), ('failed', 'Failed'), ('discarded', 'Discarded'), ('ready', 'Ready')], default='processing', max_length=10)),
                ('step', models.CharField(choices=[('waiting', 'Waiting for a worker'), ('reading', 'Reading the tables'), ('cleaning', 'Running the recipe'), ('checking', 'Profiling, and scanning for personal data'), ('comparing', 'Comparing with the latest version')], default='waiting', max_length=10)),
                ('progress', models.CharField(blank=True, max_length=100)),
                ('steps', models.JSONField(default=list, help_text='Each operation and pipeline step that ran, with its cost.')),
                ('error', models.TextField(blank=True)),
                ('holds', models.JSONField(default=list)),
                ('reason', models.TextField(blank=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='catalogue.dataset')),
                ('decided_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='uploads', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.AddField(
            model_name='comparison',
            name='upload',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='comparison', to='catalogue.upload'),
        ),
        migrations.CreateModel(
            name='UploadFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('made', models.BooleanField(default=False)),
                ('anonymised', models.BooleanField(default=False)),
                ('superseded', models.BooleanField(default=False)),
                ('expires', models.DateTimeField(db_index=True, null=True)),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.file')),
                ('reading', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalogue.reading')),
                ('upload', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='catalogue.upload')),
            ],
            options={
                'ordering': ['pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('treatments', models.JSONField(help_text='What was done about each finding.')),
                ('steps', models.JSONField()),
                ('preview', models.JSONField(default=list, help_text='Some cells: masked before, and after.')),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.file')),
                ('reading', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.reading')),
                ('original', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='copies', to='catalogue.uploadfile')),
            ],
            options={
                'ordering': ['pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.CharField(max_length=40)),
                ('state', models.CharField(choices=[('released', 'Released'), ('withdrawn', 'Withdrawn'), ('erased', 'Erased')], default='released', max_length=10)),
                ('relation', models.CharField(blank=True, choices=[('identical', 'identical'), ('alternate', 'alternate'), ('revision', 'revision'), ('continuation', 'continuation'), ('derivation', 'derivation'), ('unrelated', 'unrelated')], max_length=12)),
                ('bump', models.CharField(blank=True, choices=[('none', 'none'), ('patch', 'patch'), ('minor', 'minor'), ('major', 'major')], max_length=5)),
                ('overruled_because', models.TextField(blank=True)),
                ('license', models.CharField(blank=True, max_length=100)),
                ('creators', models.JSONField(default=list)),
                ('units', models.JSONField(default=dict)),
                ('steps', models.JSONField(default=list, help_text="Its upload's steps, which its provenance publishes.")),
                ('software', models.JSONField(default=dict)),
                ('submitted', models.DateTimeField()),
                ('released', models.DateTimeField(auto_now_add=True)),
                ('comparison', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalogue.comparison')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='catalogue.dataset')),
                ('overruled_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('previous', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='catalogue.version')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.AddField(
            model_name='upload',
            name='compared_with',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalogue.version'),
        ),
        migrations.AddField(
            model_name='upload',
            name='version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='uploads', to='catalogue.version'),
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('relation', models.CharField(choices=[('identical', 'identical'), ('alternate', 'alternate'), ('revision', 'revision'), ('continuation', 'continuation'), ('derivation', 'derivation'), ('unrelated', 'unrelated')], max_length=12)),
                ('state', models.CharField(choices=[('inferred', 'Inferred'), ('suggested', 'Suggested'), ('confirmed', 'Confirmed')], max_length=10)),
                ('part', models.CharField(default='whole', help_text='Or rows or columns, of a union or a join.', max_length=10)),
                ('coverage', models.FloatField(help_text="The share of the child's cells that were found in the parent.", null=True)),
                ('decided_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('child', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sources', to='catalogue.version')),
                ('parent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uses', to='catalogue.version')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uuid', models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('traces', models.JSONField(default=list, help_text='Keyed hashes of a value and its pseudonyms.')),
                ('erased', models.JSONField(help_text='The numbers of the erased versions, once it is done.', null=True)),
                ('error', models.TextField(blank=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='erasures', to='catalogue.dataset')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('file', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalogue.file')),
                ('cleaned', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='erasure', to='catalogue.upload')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.version')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.AddField(
            model_name='dataset',
            name='latest',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalogue.version'),
        ),
        migrations.AddField(
            model_name='comparison',
            name='new',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.version'),
        ),
        migrations.AddField(
            model_name='comparison',
            name='old',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.version'),
        ),
        migrations.CreateModel(
            name='VersionFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.file')),
                ('reading', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalogue.reading')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='catalogue.version')),
            ],
            options={
                'ordering': ['pk'],
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='upload',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='catalogue.versionfile'),
        ),
        migrations.AddConstraint(
            model_name='file',
            constraint=models.UniqueConstraint(fields=('dataset', 'sha256'), name='bytes_stored_once'),
        ),
        migrations.AddConstraint(
            model_name='grant',
            constraint=models.UniqueConstraint(fields=('dataset', 'user'), name='one_grant_each'),
        ),
        migrations.AddConstraint(
            model_name='membership',
            constraint=models.UniqueConstraint(fields=('user', 'organisation'), name='one_role_each'),
        ),
        migrations.AddConstraint(
            model_name='marks',
            constraint=models.UniqueConstraint(fields=('table', 'kind', 'column'), name='marked_once'),
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.UniqueConstraint(fields=('dataset', 'number'), name='numbers_never_reused'),
        ),
        migrations.AddConstraint(
            model_name='link',
            constraint=models.UniqueConstraint(fields=('child', 'parent'), name='linked_once'),
        ),
        migrations.AddConstraint(
            model_name='comparison',
            constraint=models.UniqueConstraint(fields=('old', 'new'), name='compared_once'),
        ),
        migrations.AddConstraint(
            model_name='versionfile',
            constraint=models.UniqueConstraint(fields=('version', 'name'), name='one_file_of_a_name'),
        ),
    ]

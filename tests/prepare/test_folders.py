"""When a dataset's folder is reused, replaced or left alone."""

import pytest

from dataset_prep.errors import InputError
from recbole_fine import pipeline
from recbole_fine.errors import UsageError

REVIEWS = "user,item\nu,a\nu,a\nv,b\n"


@pytest.fixture
def shop(tmp_path):
    """Prepare the dataset "shop". Returns its number of interactions, and whether it was written anew."""

    def prepare(source=None, **options):
        inter = tmp_path / "shop/shop.inter"
        before = inter.exists() and inter.stat().st_ino
        manifest = pipeline.prepare(source, "shop", tmp_path, **options)
        return manifest.counts["interactions"], inter.stat().st_ino != before

    return prepare


def test_it_is_reused_only_while_files_and_options_are_unchanged(shop, save):
    path, items = save(REVIEWS), save("item,title\na,Ball\n")
    assert shop(path) == (2, True)
    assert shop(save(REVIEWS), llm_concurrency=2) == (2, False)
    assert shop(path, keep_repeats="True") == (3, True)
    assert shop(path, items=items) == (2, True)
    assert shop(path, items=items) == (2, False)
    items.write_text("item,title\na,Bat\n")
    assert shop(items=items) == (2, True)
    path.write_text(REVIEWS + "w,c\n")
    assert shop(path, items=items) == (3, True)


def test_without_a_source_the_earlier_one_serves(shop, save, tmp_path):
    path = save(REVIEWS)
    shop(path)
    assert shop(keep_repeats=True) == (3, True)
    (tmp_path / "shop/shop.item").unlink()
    with pytest.raises(InputError, match=r"lacks shop\.item.*--source"):
        shop()
    assert shop(path, keep_repeats=True) == (3, True)
    path.unlink()
    assert shop() == shop(keep_repeats=True) == (3, False)
    with pytest.raises(InputError, match="Give one as --source"):
        shop(keep_repeats=False)


def test_without_a_source_a_change_to_the_earlier_one_is_seen(shop, save):
    shop(path := save(REVIEWS))
    path.write_text(REVIEWS + "w,c\n")
    assert [shop(), shop()] == [(3, True), (3, False)]


def test_a_failed_attempt_leaves_the_earlier_dataset(shop, save):
    shop(save(REVIEWS))
    with pytest.raises(InputError):
        shop(save(REVIEWS), k_core=9)
    assert shop() == (2, False)


def test_files_that_the_user_added_outlive_a_replacement(shop, save, tmp_path):
    shop(save(REVIEWS))
    (inside := tmp_path / "shop/new.csv").write_text(REVIEWS + "w,c\n")
    assert shop(inside) == (3, True)
    assert inside.exists()


@pytest.mark.parametrize(
    ("name", "content"), [("notes.txt", "mine"), ("shop.inter", "mine"), ("manifest.json", "{}")]
)
def test_a_folder_that_prepare_did_not_write_is_left_alone(name, content, shop, save, tmp_path):
    (tmp_path / "shop").mkdir()
    (own := tmp_path / "shop" / name).write_text(content)
    with pytest.raises(InputError, match="left alone"):
        shop(save(REVIEWS))
    assert (list(own.parent.iterdir()), own.read_text()) == ([own], content)


def test_plain_recbole_files_are_used_as_they_are_even_under_a_presets_name(tmp_path):
    (tmp_path / "sports").mkdir()
    (inter := tmp_path / "sports/sports.inter").write_text("user_id:token\titem_id:token\nu\ta\n")
    assert pipeline.prepare(None, "sports", tmp_path) is None
    with pytest.raises(InputError, match="--k_core applies to review files"):
        pipeline.prepare(None, "sports", tmp_path, k_core=2)
    assert pipeline.prepare(inter, "copy", tmp_path).counts["interactions"] == 1


def test_a_newer_format_is_refused(shop, tmp_path, save):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="has format 2"):
        shop(save(REVIEWS))


@pytest.mark.parametrize("name", ["../up", "a/b", "..", ""])
def test_a_dataset_name_is_no_path(name, save, tmp_path):
    with pytest.raises(UsageError, match="not a plain name"):
        pipeline.prepare(save(REVIEWS), name, tmp_path)


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_a_table_in_memory_is_a_source(library, shop):
    table = pytest.importorskip(library).DataFrame({"user": ["u", "v"], "item": [1, 2]})
    assert [shop(table), shop(table)] == [(2, True), (2, False)]

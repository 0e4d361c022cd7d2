import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.tables.columns import Columns
from fairseq_s2p.tables.records import Pair, as_table


def test_a_table_is_found_after_its_cells_were_split():
    tables = [{"颜色": "黑色/白色"}, {"颜色": "黑色"}]
    references = References((Pair(as_table(table), "文"), None) for table in tables)
    assert references.find(as_table([["颜色", "黑色"], ["颜色", "白色"]])) == 0
    assert references.find(as_table([["颜色", "黑色"]])) == 1


def test_a_sheets_columns_are_named_as_for_generate(tmp_path):
    sheet = tmp_path / "shop.csv"
    sheet.write_text("SKU,Fabric,Stock,For,Blurb\n7,wool,3,kids,Warm wool.\n", encoding="utf-8")
    columns = Columns("blurb", "sku", "for", ("stock",), (("fabric", "material"),))
    references = References.read(sheet, columns)
    assert references.tables[0].table == (("material", "wool"),)
    assert references.texts(0, "kids") == ("Warm wool.",)
    assert not references.plain_texts()
    with pytest.raises(InputError, match=r"shop\.csv.*'price'"):
        References.read(sheet, Columns("blurb", ignored=("price",)))

from schematize_dagster.records import digest


def test_the_digest_behind_stored_keys_never_changes():
    stored = "4ad9e02219371057730f8cb7c765c98374a32775e236329f04243a2fc905cb3a"
    assert digest("ż", {"b": 1, "a": [None, 1.5]}) == stored

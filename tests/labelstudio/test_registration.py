from crowdjury.labelstudio.registration import names_status


def test_digits_in_a_port_or_a_memory_address_are_no_status():
    assert names_status("401 Client Error: UNAUTHORIZED for url", 401)
    assert not names_status("HTTPConnectionPool(port=34017): <HTTPConnection object at 0x7f401a2c>", 401)

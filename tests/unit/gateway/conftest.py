import uvloop


def pytest_asyncio_loop_factories():
    """The loop that the gateway runs on."""
    return {"uvloop": uvloop.new_event_loop}

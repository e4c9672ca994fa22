"""crowdjury dashboard"""

from crowdjury.cli.services import Host, Port, service_settings


def dashboard(host: Host = None, port: Port = None) -> None:
    """Print a link that opens the dashboard and logs the browser in. Keep it to yourself."""
    from crowdjury.live.stored.shared_config import with_workers_port

    print(with_workers_port(service_settings(host, port)).login_link())

"""crowdjury dashboard"""

from crowdjury.cli.services import Host, Port, service_settings


def dashboard(host: Host = None, port: Port = None) -> None:
    """Print a link that opens the dashboard and logs the browser in. Keep it to yourself."""
    print(service_settings(host, port).login_link())

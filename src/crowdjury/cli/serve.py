"""crowdjury serve"""

from crowdjury.cli.services import Host, Port, check_port, print_dashboard, service_settings


def serve(host: Host = None, port: Port = None) -> None:
    """Run the server alone: the ML backend and the dashboard."""
    from crowdjury.server.app import create_app
    from crowdjury.server.gunicorn import Server

    settings = service_settings(host, port)
    app = create_app(settings)
    hosts = check_port(settings)
    print_dashboard(settings)
    Server(hosts, settings.port, app).run()

"""The desktop application. Each subpackage imports only those below it; see the architecture."""

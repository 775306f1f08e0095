"""Which certificates are trusted on connections to other people's servers: sites, chat services and OpenSearch."""

import ssl
import sys


def trusting_context(authorities: str | None = None) -> ssl.SSLContext:
    """Trusts what curl would: the certificates in the file `authorities`, or else the system's.

    From Python 3.13 on, `ssl.create_default_context` refuses an authority that plain `openssl req -x509` made.
    """
    if authorities:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(authorities)
    elif sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        # truststore would find the same store, but parse all of it again for each connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # An intermediate certificate in the store is enough.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context

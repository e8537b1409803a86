"""Knobs for inputs and outputs that are URLs."""

from condorfiles.knobs.knob import Kind, Knob

KNOBS = (
    Knob("ENABLE_URL_TRANSFERS", Kind.FLAG, "true", "Let jobs on this machine use URLs as files."),
    Knob("FILETRANSFER_PLUGINS", Kind.LIST, "", "Programs that move further kinds of URL."),
    Knob(
        "MAX_FILE_TRANSFER_PLUGIN_LIFETIME",
        Kind.SECONDS,
        "72000",
        "How long one call of a plugin may take.",
        1,
    ),
    Knob("URL_TRANSFER_ATTEMPTS", Kind.INTEGER, "5", "Tries for a URL whose fault may pass.", 1),
    Knob(
        "URL_TRANSFER_RETRY_DELAY",
        Kind.SECONDS,
        "2",
        "The mean pause before the second try of a URL. It doubles with each further one.",
        0,
    ),
    Knob("URL_TRANSFER_TIMEOUT", Kind.SECONDS, "60", "How long a URL's server may be silent.", 1),
)

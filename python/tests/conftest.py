import signal

# A process that a script starts in the background inherits an ignored Ctrl-C, and the tests of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

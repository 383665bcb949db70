package broker

import "golang.org/x/sys/windows"

const errnoAddrInUse = windows.WSAEADDRINUSE

func openFileLimit() int { return 1 << 24 }

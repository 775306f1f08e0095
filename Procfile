nameserver: googol node nameserver --port 0
gateway: googol node gateway
barrel1: googol node barrel --name barrel-0-1
barrel2: googol node barrel --name barrel-0-2
downloader: googol node downloader
web: googol node web

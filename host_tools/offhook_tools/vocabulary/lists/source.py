from offhook_tools.files import read_source as read_source  # until its importers have moved

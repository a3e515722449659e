"""The steps of migration 0003. They import nothing from the service, whose formats keep
changing.
"""

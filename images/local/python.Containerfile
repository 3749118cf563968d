# Stands in for the public python image where there is no registry. debian.tar comes from mmdebstrap.
FROM scratch
ADD debian.tar /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
RUN rm /usr/lib/python3*/EXTERNALLY-MANAGED \
    && ln -s /usr/bin/python3 /usr/local/bin/python \
    && wheel=$(echo /usr/share/python-wheels/pip-*.whl) \
    && python "$wheel/pip" install --no-cache-dir --no-index "$wheel"
